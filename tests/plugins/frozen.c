/* A suite and a kernel in plain C, written against ABI 1.0. It must keep passing unchanged. */
#include <abi.h>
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

static kg_status launch(const kg_kernel* self, const kg_call* call, kg_message* why) {
  const float* x = call->arguments[0].tensor.data;
  float* y = call->arguments[1].tensor.data;
  (void)self, (void)why;
  for (int64_t i = 0; i < call->arguments[0].tensor.shape[0]; ++i) y[i] = -x[i];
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
  static const kg_kernel kernel = {sizeof kernel, KG_DETERMINISTIC, "negate", "c", .launch = launch};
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
