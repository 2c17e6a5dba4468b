/* A plugin for the cpu backend, written against the C ABI alone. */
#include <kernelgate/abi.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const kg_tensor* tensor(const kg_call* call, const char* name) {
  for (uint32_t i = 0; i < call->argument_count; ++i) {
    if (strcmp(call->arguments[i].name, name) == 0) return &call->arguments[i].tensor;
  }
  return NULL;
}

static float* row_of(const kg_tensor* matrix, int64_t row) {
  return (float*)matrix->data + row * matrix->strides[0];
}

static kg_status launch(const kg_kernel* self, const kg_call* call, kg_message* why) {
  const kg_tensor* x = tensor(call, "x");
  const kg_tensor* y = tensor(call, "y");
  const kg_tensor* z = tensor(call, "z");
  if (x == NULL || y == NULL || z == NULL) {
    snprintf(why->text, why->capacity, "%s needs x, y and z", self->op);
    return KG_ERROR;
  }
  for (int64_t row = 0; row < x->shape[0]; ++row) {
    for (int64_t j = 0; j < x->shape[1]; ++j) {
      const float gate = row_of(x, row)[j];
      row_of(z, row)[j] = gate / (1 + expf(-gate)) * row_of(y, row)[j];
    }
  }
  return KG_OK;
}

static const kg_precondition only_f32 = {
    .size = sizeof only_f32, .kind = KG_NEEDS_ONE_OF, .subject = "dtype", .text = "f32"};
static const kg_precondition no_limit = {
    .size = sizeof no_limit, .kind = KG_NEEDS_ONE_OF, .subject = "limit", .text = "0"};
static const kg_precondition* const preconditions[] = {&only_f32, &no_limit};

static const kg_kernel kernel = {
    .size = sizeof kernel,
    .traits = KG_DETERMINISTIC | KG_MAY_ALIAS,
    .op = "silu_mul",
    .variant = "plain_c",
    .preconditions = preconditions,
    .precondition_count = 2,
    .launch = launch,
};
static const kg_kernel* const kernels[] = {&kernel};

const kg_plugin* kernelgate_plugin(void) {
  static const kg_plugin plugin = {
      .size = sizeof plugin,
      .abi_major = KG_ABI_MAJOR,
      .abi_minor = KG_ABI_MINOR,
      .backend = "cpu",
      .compiler = __VERSION__,
      .kernels = kernels,
      .kernel_count = 1,
  };
  return &plugin;
}
