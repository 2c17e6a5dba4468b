/* A suite and a kernel in plain C, written against ABI 1.0. It must keep passing unchanged. */
#include <abi.h>
#include <stdio.h>
#include <stdlib.h>

static kg_status describe(const kg_suite* self, const kg_value* values, const kg_problem_sink* sink,
                          void** problem, kg_message* why) {
  const kg_dtype f32 = {KG_FLOAT, 32, 1};
  const kg_fill normal = {sizeof(kg_fill), KG_FILL_VERSION, KG_FILL_NORMAL, KG_VALUES_ZEROS, 0, -3, 3};
  const kg_tensor_spec x = {sizeof x, KG_INPUT, "x", f32, 1, &values[0].integer, &normal};
  const kg_tensor_spec y = {sizeof y, KG_OUTPUT, "y", f32, 1, &values[0].integer};
  const kg_work work = {sizeof work, KG_PEAK_FMA, values[0].integer};
  (void)self, (void)why;
  sink->tensor(sink->host, &x);
  sink->tensor(sink->host, &y);
  sink->work(sink->host, &work);
  *problem = NULL;
  return KG_OK;
}

static kg_status reference(void* problem, int64_t item, const kg_reference_io* io, kg_message* why) {
  kg_real wanted = {0, 0, 0};
  (void)problem, (void)why;
  io->read_values(io->host, 0, 0, item, 1, &wanted.value);
  wanted.value = -wanted.value;
  io->expect_values(io->host, 1, item, 1, &wanted);
  return KG_OK;
}

/* The kernel works through a workspace of `chunk` elements, its one tunable, and takes only an even n. */
typedef struct plan {
  int64_t chunk;
} plan;

static int64_t live_plans;

static kg_status fail(kg_message* why, const char* reason) {
  snprintf(why->text, why->capacity, "%s", reason);
  return KG_ERROR;
}

static kg_status workspace(const kg_kernel* self, const kg_call* call, uint64_t* bytes, kg_message* why) {
  (void)self, (void)why;
  *bytes = (uint64_t)call->config[0].integer * sizeof(float);
  return KG_OK;
}

static kg_status prepare(const kg_kernel* self, const kg_call* call, void** state, kg_message* why) {
  plan* made = NULL;
  (void)self;
  if (live_plans >= 16) return fail(why, "earlier states were not released");
  made = malloc(sizeof *made);
  if (made == NULL) return fail(why, "no memory for the state");
  made->chunk = call->config[0].integer;
  ++live_plans;
  *state = made;
  return KG_OK;
}

static void release(const kg_kernel* self, void* state) {
  (void)self;
  --live_plans;
  free(state);
}

static kg_status launch(const kg_kernel* self, const kg_call* call, kg_message* why) {
  const float* x = call->arguments[0].tensor.data;
  float* y = call->arguments[1].tensor.data;
  const int64_t n = call->arguments[0].tensor.shape[0];
  const plan* made = call->state;
  float* staged = call->workspace;
  (void)self;
  if (n % 2 != 0) return fail(why, "the precondition was not kept");
  if (made == NULL || made->chunk != call->config[0].integer) return fail(why, "the state is another call's");
  if (call->workspace_bytes < (uint64_t)made->chunk * sizeof(float))
    return fail(why, "the workspace is short");
  for (int64_t first = 0; first < n; first += made->chunk) {
    const int64_t count = n - first < made->chunk ? n - first : made->chunk;
    for (int64_t i = 0; i < count; ++i) staged[i] = -x[first + i];
    for (int64_t i = 0; i < count; ++i) y[first + i] = staged[i];
  }
  return KG_OK;
}

#ifdef SHORT_TABLES
/* The tables end before these fields, as those of an older minor version do. */
static kg_status never(const kg_services* services, const kg_device_info* device, kg_message* why) {
  (void)services, (void)device, (void)why;
  abort();
}
#endif

const kg_plugin* kernelgate_plugin(void) {
  static const kg_key n = {sizeof n, KG_KEY_WIDTH, "n"};
  static const kg_key* const keys[] = {&n};
  static const kg_suite suite = {sizeof suite,          1, "negate", "y = -x", keys, .describe = describe,
                                 .reference = reference};
  static const int64_t chunks[] = {64, 256};
  static const kg_tunable chunk = {sizeof chunk, 2, "chunk", chunks};
  static const kg_tunable* const tunables[] = {&chunk};
  static const kg_precondition even = {sizeof even, KG_NEEDS_MULTIPLE, "n", 2};
  static const kg_precondition* const preconditions[] = {&even};
  static const kg_kernel kernel = {sizeof kernel,
                                   KG_DETERMINISTIC,
                                   "negate",
                                   "c",
                                   .tunables = tunables,
                                   .preconditions = preconditions,
                                   .tunable_count = 1,
                                   .precondition_count = 1,
                                   .workspace = workspace,
                                   .prepare = prepare,
                                   .release = release,
                                   .launch = launch};
  static const kg_suite* const suites[] = {&suite};
  static const kg_kernel* const kernels[] = {&kernel};
  static kg_plugin plugin = {sizeof plugin,      KG_ABI_MAJOR,     KG_ABI_MINOR,      "cpu",
                             .kernels = kernels, .suites = suites, .kernel_count = 1, .suite_count = 1};
#ifdef SHORT_TABLES
  plugin.size = offsetof(kg_plugin, attach);
  plugin.attach = never;
#endif
#ifdef WRONG_VERSION
  plugin.abi_major = KG_ABI_MAJOR + 1;
#endif
#ifdef LATER_MINOR
  plugin.abi_minor = 999;
#endif
#ifdef CRASH_ON_LOAD
  abort();
#endif
  return &plugin;
}
