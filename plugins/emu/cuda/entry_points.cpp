// Finding the driver's functions by name, and what happens when NVIDIA's own libraries look for its private
// ones.
#include <dlfcn.h>

#include "emu/api/api.hpp"

namespace kg::api {
namespace {

/// The newest release whose interface the emulator has.
constexpr int kCudaVersion = 13000;

/// A name stands for the newest form of the function that the caller's release has. Where forms are not
/// listed here, the later ones only add parameters that the emulator ignores.
std::vector<std::string> forms_of(const std::string& name, int version) {
  if (name == "cuCtxCreate") return {name + (version >= 12050 ? "_v4" : version >= 11040 ? "_v3" : "_v2")};
  if (name == "cuGetProcAddress") return {name + (version >= 12000 ? "_v2" : "")};
  if (name == "cuStreamGetCaptureInfo") return {name + (version >= 12030 ? "_v3" : "_v2")};
  return {name + "_v3", name + "_v2", name};
}

ErrorCode find_driver_function(const char* symbol, void** function, int version, std::uint64_t flags,
                               int* status) {
  constexpr std::uint64_t kLegacyStream = 1, kPerThreadStream = 2;
  const bool per_thread =
      flags == kPerThreadStream || (flags != kLegacyStream && runtime::Queues::null_is_per_thread);
  if (symbol == nullptr || function == nullptr) return ErrorCode::InvalidValue;
  *function = nullptr;
  for (const std::string& form : forms_of(symbol, version)) {
    for (const char* suffix : {"_ptsz", "_ptds", ""}) {
      if (*function == nullptr && form.starts_with("cu") && (per_thread || *suffix == '\0'))
        *function = own_function(form + suffix);
    }
  }
  if (status != nullptr) *status = *function != nullptr ? 0 : 1;
  return ErrorCode::Success;
}

bool is_closed_library(std::string_view file) {
  for (const char* stem :
       {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse", "libcutensor",
        "libcudss", "libcupti", "libnccl", "libnpp", "libnvjpeg", "libnvinfer", "libnvshmem"}) {
    if (file.starts_with(stem)) return true;
  }
  return false;
}

/// Each of NVIDIA's libraries has a runtime of its own inside. The outermost call in one is what the program
/// made.
std::string caller_of_private_interface() {
  const runtime::CallStack stack = runtime::CallStack::here();
  std::string what = "a CUDA runtime that is linked statically (link with nvcc -cudart shared)";
  for (void* frame : std::span(stack.frames, stack.depth)) {
    Dl_info place{};
    if (dladdr(frame, &place) == 0) continue;
    const std::string_view path = place.dli_fname, file = path.substr(path.rfind('/') + 1);
    if (is_closed_library(file))
      what = (place.dli_sname != nullptr ? std::string(place.dli_sname) + " of " : "") +
             "the closed library " + std::string(file);
  }
  return what;
}

}  // namespace

KG_API cuGetProcAddress_v2(const char* symbol, void** function, int version, std::uint64_t flags,
                           int* status) {
  return find_driver_function(symbol, function, version, flags, status);
}

KG_API cuGetProcAddress(const char* symbol, void** function, int version, std::uint64_t flags) {
  return find_driver_function(symbol, function, version, flags, nullptr);
}

KG_API cudaGetDriverEntryPoint(const char* symbol, void** function, std::uint64_t flags, int* status) {
  return find_driver_function(symbol, function, kCudaVersion, flags, status);
}
KG_FORWARD(cudaGetDriverEntryPoint_ptsz, cudaGetDriverEntryPoint, true);
KG_CUDA_STREAM_NAME(cudaGetDriverEntryPointByVersion, cuGetProcAddress_v2);

KG_API cuGetExportTable() {
  const std::string what = caller_of_private_interface();
  return call(__func__, [&] { session().unsupported(what); });
}

KG_API cuDriverGetVersion(int* version) {
  if (version == nullptr) return ErrorCode::InvalidValue;
  *version = kCudaVersion;
  return ErrorCode::Success;
}
KG_ALIAS(cudaDriverGetVersion, cuDriverGetVersion);
KG_ALIAS(cudaRuntimeGetVersion, cuDriverGetVersion);

}  // namespace kg::api
