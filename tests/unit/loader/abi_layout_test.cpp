// A released struct may grow at its end, and nothing in it may move.
#include <dlpack/dlpack.h>
#include <gtest/gtest.h>
#include <kernelgate/abi.h>

#include <cstddef>

#include "loader/plugin.hpp"

#define AT(field, offset) static_assert(offsetof(Struct, field) == (offset), #field " has moved")

namespace kg_message_layout {
using Struct = kg_message;
static_assert(sizeof(Struct) == 16);
AT(text, 0);
AT(capacity, 8);
}  // namespace kg_message_layout

namespace kg_dtype_layout {
using Struct = kg_dtype;
static_assert(sizeof(Struct) == 4);
AT(code, 0);
AT(bits, 1);
AT(lanes, 2);
}  // namespace kg_dtype_layout

namespace kg_tensor_layout {
using Struct = kg_tensor;
static_assert(sizeof(Struct) == 48);
AT(data, 0);
AT(device_type, 8);
AT(device_id, 12);
AT(ndim, 16);
AT(dtype, 20);
AT(shape, 24);
AT(strides, 32);
AT(byte_offset, 40);
}  // namespace kg_tensor_layout

namespace kg_argument_layout {
using Struct = kg_argument;
static_assert(sizeof(Struct) == 64);
AT(name, 0);
AT(tensor, 8);
AT(role, 56);
AT(reserved, 60);
}  // namespace kg_argument_layout

namespace kg_value_layout {
using Struct = kg_value;
static_assert(sizeof(Struct) == 40);
AT(name, 0);
AT(kind, 8);
AT(reserved, 12);
AT(integer, 16);
AT(real, 24);
AT(text, 32);
}  // namespace kg_value_layout

namespace kg_fill_layout {
using Struct = kg_fill;
static_assert(sizeof(Struct) >= 80);
AT(version, 4);
AT(kind, 8);
AT(values, 12);
AT(key, 16);
AT(low, 24);
AT(high, 32);
AT(first, 40);
AT(last, 48);
AT(limit, 56);
AT(hole_share, 64);
AT(hole, 72);
}  // namespace kg_fill_layout

namespace kg_device_info_layout {
using Struct = kg_device_info;
static_assert(sizeof(Struct) >= 344);
AT(flags, 4);
AT(name, 8);
AT(id, 136);
AT(arch, 200);
AT(driver, 232);
AT(device_type, 296);
AT(index, 300);
AT(wave_size, 304);
AT(processors, 308);
AT(max_block_threads, 312);
AT(clock_mhz, 316);
AT(max_shared_bytes, 320);
AT(cache_bytes, 328);
AT(memory_bytes, 336);
}  // namespace kg_device_info_layout

namespace kg_telemetry_layout {
using Struct = kg_telemetry;
static_assert(sizeof(Struct) >= 144);
AT(clock_mhz, 4);
AT(other_processes, 8);
AT(reserved, 12);
AT(throttled, 16);
}  // namespace kg_telemetry_layout

namespace kg_waiver_layout {
using Struct = kg_waiver;
static_assert(sizeof(Struct) >= 40);
AT(reserved, 4);
AT(kind, 8);
AT(kernel, 16);
AT(buffer, 24);
AT(reason, 32);
}  // namespace kg_waiver_layout

namespace kg_watch_layout {
using Struct = kg_watch;
static_assert(sizeof(Struct) >= 56);
AT(argument_count, 4);
AT(arguments, 8);
AT(workspace, 16);
AT(workspace_bytes, 24);
AT(seed, 32);
AT(waivers, 40);
AT(waiver_count, 48);
AT(reserved, 52);
}  // namespace kg_watch_layout

namespace kg_finding_layout {
using Struct = kg_finding;
static_assert(sizeof(Struct) >= 1416);
AT(status, 4);
AT(kind, 8);
AT(title, 40);
AT(where, 136);
AT(detail, 392);
AT(callers, 1416);
}  // namespace kg_finding_layout

namespace kg_services_layout {
using Struct = kg_services;
static_assert(sizeof(Struct) >= 232);
AT(reserved, 4);
AT(device_count, 8);
AT(device_info, 16);
AT(open, 24);
AT(telemetry, 32);
AT(allocate, 40);
AT(release, 48);
AT(allocate_guarded, 56);
AT(release_guarded, 64);
AT(copy, 72);
AT(fill, 80);
AT(checksum, 88);
AT(create_stream, 96);
AT(synchronize, 104);
AT(finish, 112);
AT(hold, 120);
AT(resume, 128);
AT(create_event, 136);
AT(record, 144);
AT(elapsed, 152);
AT(begin_capture, 160);
AT(end_capture, 168);
AT(launch_graph, 176);
AT(release_graph, 184);
AT(peak_work, 192);
AT(watch, 200);
AT(next_finding, 208);
AT(extension, 216);
AT(copy_late, 224);
AT(copy_batch, 232);
AT(next_used_waiver, 240);
}  // namespace kg_services_layout

namespace kg_call_layout {
using Struct = kg_call;
static_assert(sizeof(Struct) >= 80);
AT(argument_count, 4);
AT(arguments, 8);
AT(attributes, 16);
AT(config, 24);
AT(attribute_count, 32);
AT(config_count, 36);
AT(device, 40);
AT(stream, 48);
AT(workspace, 56);
AT(workspace_bytes, 64);
AT(state, 72);
}  // namespace kg_call_layout

namespace kg_tunable_layout {
using Struct = kg_tunable;
static_assert(sizeof(Struct) >= 24);
AT(value_count, 4);
AT(name, 8);
AT(values, 16);
}  // namespace kg_tunable_layout

namespace kg_precondition_layout {
using Struct = kg_precondition;
static_assert(sizeof(Struct) >= 48);
AT(kind, 4);
AT(subject, 8);
AT(amount, 16);
AT(low, 24);
AT(high, 32);
AT(text, 40);
}  // namespace kg_precondition_layout

namespace kg_kernel_layout {
using Struct = kg_kernel;
static_assert(sizeof(Struct) >= 160);
AT(traits, 4);
AT(op, 8);
AT(variant, 16);
AT(fingerprint, 24);
AT(archs, 32);
AT(fallback_on, 40);
AT(tunables, 48);
AT(preconditions, 56);
AT(waivers, 64);
AT(tunable_count, 72);
AT(precondition_count, 76);
AT(waiver_count, 80);
AT(extra_roundings, 84);
AT(error_factor, 88);
AT(accuracy_reason, 96);
AT(user, 104);
AT(supports, 112);
AT(workspace, 120);
AT(prepare, 128);
AT(release, 136);
AT(launch, 144);
AT(instance, 152);
}  // namespace kg_kernel_layout

namespace kg_key_layout {
using Struct = kg_key;
static_assert(sizeof(Struct) >= 64);
AT(kind, 4);
AT(name, 8);
AT(values, 16);
AT(least, 24);
AT(most, 32);
AT(multiple, 40);
AT(typical, 48);
AT(hide_at_typical, 56);
AT(reserved, 60);
}  // namespace kg_key_layout

namespace kg_listed_case_layout {
using Struct = kg_listed_case;
static_assert(sizeof(Struct) == 16);
AT(text, 0);
AT(use, 8);
AT(reserved, 12);
}  // namespace kg_listed_case_layout

namespace kg_tensor_spec_layout {
using Struct = kg_tensor_spec;
static_assert(sizeof(Struct) >= 64);
AT(role, 4);
AT(name, 8);
AT(dtype, 16);
AT(ndim, 20);
AT(shape, 24);
AT(fill, 32);
AT(flags, 40);
AT(alignment, 44);
AT(may_alias, 48);
AT(may_fuse, 56);
}  // namespace kg_tensor_spec_layout

namespace kg_work_layout {
using Struct = kg_work;
static_assert(sizeof(Struct) >= 32);
AT(unit, 4);
AT(items, 8);
AT(bytes, 16);
AT(flops, 24);
}  // namespace kg_work_layout

namespace kg_problem_sink_layout {
using Struct = kg_problem_sink;
static_assert(sizeof(Struct) >= 40);
AT(reserved, 4);
AT(host, 8);
AT(tensor, 16);
AT(scalar, 24);
AT(work, 32);
}  // namespace kg_problem_sink_layout

namespace kg_real_layout {
using Struct = kg_real;
static_assert(sizeof(Struct) == 24);
AT(value, 0);
AT(error, 8);
AT(magnitude, 16);
}  // namespace kg_real_layout

namespace kg_reference_io_layout {
using Struct = kg_reference_io;
static_assert(sizeof(Struct) >= 56);
AT(traits, 4);
AT(host, 8);
AT(read_values, 16);
AT(read_bits, 24);
AT(expect_values, 32);
AT(expect_bits, 40);
AT(judged, 48);
}  // namespace kg_reference_io_layout

namespace kg_suite_layout {
using Struct = kg_suite;
static_assert(sizeof(Struct) >= 88);
AT(key_count, 4);
AT(op, 8);
AT(summary, 16);
AT(keys, 24);
AT(cases, 32);
AT(case_count, 40);
AT(reserved, 44);
AT(user, 48);
AT(describe, 56);
AT(release, 64);
AT(generate, 72);
AT(reference, 80);
}  // namespace kg_suite_layout

namespace kg_plugin_layout {
using Struct = kg_plugin;
static_assert(sizeof(Struct) >= 88);
AT(abi_major, 4);
AT(abi_minor, 6);
AT(backend, 8);
AT(compiler, 16);
AT(runtime, 24);
AT(archs, 32);
AT(note, 40);
AT(services, 48);
AT(kernels, 56);
AT(suites, 64);
AT(kernel_count, 72);
AT(suite_count, 76);
AT(attach, 80);
}  // namespace kg_plugin_layout

static_assert(sizeof(kg_tensor) == sizeof(DLTensor) && sizeof(kg_dtype) == sizeof(DLDataType));
static_assert(offsetof(kg_tensor, data) == offsetof(DLTensor, data));
static_assert(offsetof(kg_tensor, device_type) == offsetof(DLTensor, device.device_type));
static_assert(offsetof(kg_tensor, device_id) == offsetof(DLTensor, device.device_id));
static_assert(offsetof(kg_tensor, ndim) == offsetof(DLTensor, ndim));
static_assert(offsetof(kg_tensor, dtype.code) == offsetof(DLTensor, dtype.code));
static_assert(offsetof(kg_tensor, dtype.bits) == offsetof(DLTensor, dtype.bits));
static_assert(offsetof(kg_tensor, dtype.lanes) == offsetof(DLTensor, dtype.lanes));
static_assert(offsetof(kg_tensor, shape) == offsetof(DLTensor, shape));
static_assert(offsetof(kg_tensor, strides) == offsetof(DLTensor, strides));
static_assert(offsetof(kg_tensor, byte_offset) == offsetof(DLTensor, byte_offset));
static_assert(+KG_INT == kDLInt && +KG_UINT == kDLUInt && +KG_FLOAT == kDLFloat && +KG_BFLOAT == kDLBfloat);
static_assert(+KG_DEVICE_CPU == kDLCPU && +KG_DEVICE_CUDA == kDLCUDA && +KG_DEVICE_ROCM == kDLROCM);
#if defined(DLPACK_MINOR_VERSION) && DLPACK_MINOR_VERSION >= 1
static_assert(+KG_BOOL == kDLBool && +KG_FLOAT8_E4M3FN == kDLFloat8_e4m3fn);
static_assert(+KG_FLOAT8_E4M3FNUZ == kDLFloat8_e4m3fnuz && +KG_FLOAT8_E5M2 == kDLFloat8_e5m2);
#endif

namespace kg::loader {
namespace {

TEST(Tables, ALongerTableLoadsAndALaterMinorVersionDoesNot) {
  struct {
    kg_plugin plugin;
    char later[64];
  } longer{{sizeof longer, KG_ABI_MAJOR, KG_ABI_MINOR, "cpu"}};
  EXPECT_STREQ(read_plugin(&longer.plugin, "longer.so").table.backend, "cpu");
  ++longer.plugin.abi_minor;
  EXPECT_THROW(read_plugin(&longer.plugin, "later.so"), Unusable);
}

TEST(Tables, ALooserBoundNeedsAReason) {
  kg_kernel kernel{.size = sizeof kernel, .op = "scale", .variant = "loose", .extra_roundings = 1};
  kernel.launch = [](const kg_kernel*, const kg_call*, kg_message*) -> kg_status { return KG_OK; };
  const kg_kernel* kernels[] = {&kernel};
  const kg_plugin plugin{.size = sizeof plugin,
                         .abi_major = KG_ABI_MAJOR,
                         .backend = "cpu",
                         .kernels = kernels,
                         .kernel_count = 1};
  EXPECT_THROW(read_plugin(&plugin, "loose.so"), Unusable);
  kernel.accuracy_reason = "it rounds the scale";
  EXPECT_EQ(read_plugin(&plugin, "loose.so").kernels.size(), 1U);
}

TEST(Archs, MatchByPatternWithoutFeatureSuffixes) {
  EXPECT_TRUE(arch_matches("sm_90|gfx9*", "gfx942:sramecc+:xnack-"));
  EXPECT_FALSE(arch_matches("sm_90|gfx9*", "gfx1100"));
  EXPECT_FALSE(arch_matches("", "sm_90"));
}

}  // namespace
}  // namespace kg::loader
