// Choosing, waiting for and resetting the device; its limits and contexts; and finding functions by name.
#include "emu/api/device.hpp"

#include "emu/api/api.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::api {
namespace {

/// There is one context, and any handle for it is this address.
void* const kContext = &device_settings;

/// For a call that changes nothing that a kernel could tell.
ErrorCode accept_call(const char* name, int device = 0) {
  return call(name, [&] { require_device(device); });
}

template <class T>
ErrorCode answer_with(const char* name, T* to, std::type_identity_t<T> value, int device = 0) {
  return call(name, [&] {
    require_device(device);
    result(to) = value;
  });
}

/// The newest release of each major version whose interface the emulator has.
int runtime_version() { return rocm_major() == 5 ? 50700000 : rocm_major() == 6 ? 60400000 : 70200000; }

void reset_device() {
  open_device().finish();
  runtime::allocations().release_all();
  device_settings = {};
}

std::size_t& limit_named(Limit limit) {
  if (card().vendor == Vendor::Nvidia && limit != Limit::StackSize && limit != Limit::MallocHeapSize) {
    require(static_cast<std::size_t>(limit) < std::size(device_settings.other_limits), "no such limit",
            ErrorCode::UnsupportedLimit);
    return device_settings.other_limits[static_cast<int>(limit)];
  }
  require(limit == Limit::StackSize || limit == Limit::MallocHeapSize, "no such limit",
          ErrorCode::UnsupportedLimit);
  return limit == Limit::StackSize ? device_settings.stack_bytes : device_settings.heap_bytes;
}

/// It needs no device, since libraries look their functions up first. It calls the dynamic loader outside the
/// lock.
ErrorCode find_function(const char* symbol, void** function, int version, bool per_thread, int* status) {
  constexpr int kFound = 0, kNotFound = 1, kRocm6 = 600;
  std::string name = symbol != nullptr ? symbol : "";
  if (version >= kRocm6 && (name == "hipGetDeviceProperties" || name == "hipChooseDevice")) name += "R0600";
  void* found = per_thread ? own_function(name + "_spt") : nullptr;
  // The search would go on into the C library.
  if (found == nullptr && name.find("hip") != name.npos) found = own_function(name);
  return session().call("hipGetProcAddress", [&] {
    result(function) = found;
    if (status != nullptr) *status = found != nullptr ? kFound : kNotFound;
    require(found != nullptr, "no such function");
  });
}

constexpr std::uint64_t kLegacyStreamFlag = 1, kPerThreadStreamFlag = 2;

}  // namespace

KG_API hipInit(unsigned flags) {
  return call(__func__, [&] { require(flags == 0, "the flags must be 0"); });
}

KG_API hipDriverGetVersion(int* version) { return answer_with(__func__, version, runtime_version()); }
KG_API hipRuntimeGetVersion(int* version) { return answer_with(__func__, version, runtime_version()); }

KG_API hipGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return answer_with(__func__, count, 1);
}

KG_API hipGetDevice(int* device) { return answer_with(__func__, device, 0); }
KG_API hipSetDevice(int device) { return accept_call(__func__, device); }
KG_API hipDeviceGet(int* device, int ordinal) { return answer_with(__func__, device, 0, ordinal); }
KG_API hipChooseDevice(int* device, const void*) { return answer_with(__func__, device, 0); }
KG_API hipChooseDeviceR0000(int* device, const void*) { return answer_with(__func__, device, 0); }
KG_API hipChooseDeviceR0600(int* device, const void*) { return answer_with(__func__, device, 0); }

KG_API hipSetValidDevices(const int* devices, int count) {
  return call(__func__, [&] {
    for (int i = 0; i < count; ++i) require_device((&given(devices))[i]);
  });
}

KG_API hipDeviceSynchronize() {
  return call(__func__, [] { open_device().wait_for_device(); });
}
KG_API hipDeviceReset() { return call(__func__, reset_device); }

KG_API hipSetDeviceFlags(unsigned flags) {
  return call(__func__, [&] { device_settings.flags = flags; });
}
KG_API hipGetDeviceFlags(unsigned* flags) {
  return call(__func__, [&] { result(flags) = device_settings.flags; });
}

KG_API hipDeviceGetLimit(std::size_t* value, Limit limit) {
  return call(__func__, [&] { result(value) = limit_named(limit); });
}

KG_API hipDeviceSetLimit(Limit limit, std::size_t value) {
  return call(__func__, [&] {
    constexpr std::size_t kMostStackBytes = (128 << 10) - 16;
    require(limit != Limit::StackSize || value <= kMostStackBytes, "the stack is too large");
    limit_named(limit) = value;
  });
}

// The choice of caches, and the width of shared memory's banks, concern speed alone.
KG_API hipDeviceSetCacheConfig(int) { return accept_call(__func__); }
KG_API hipDeviceGetCacheConfig(int* config) { return answer_with(__func__, config, 0); }
KG_API hipDeviceSetSharedMemConfig(int) { return accept_call(__func__); }
KG_API hipDeviceGetSharedMemConfig(int* config) { return answer_with(__func__, config, 1); }
KG_API hipProfilerStart() { return accept_call(__func__); }
KG_API hipProfilerStop() { return accept_call(__func__); }

// A device is not its own peer.
KG_API hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer_with(__func__, can, 0, device | peer);
}
KG_API hipDeviceEnablePeerAccess(int, unsigned) { return accept_call(__func__, kInvalidDevice); }
KG_API hipDeviceDisablePeerAccess(int) { return accept_call(__func__, kInvalidDevice); }
KG_API hipDeviceGetP2PAttribute(int*, int, int, int) { return accept_call(__func__, kInvalidDevice); }

KG_API hipCtxCreate(void** context, unsigned, int device) {
  return answer_with(__func__, context, kContext, device);
}
KG_API hipCtxDestroy(void*) { return accept_call(__func__); }
KG_API hipCtxGetCurrent(void** context) { return answer_with(__func__, context, kContext); }
KG_API hipCtxSetCurrent(void*) { return accept_call(__func__); }
KG_API hipCtxPushCurrent(void*) { return accept_call(__func__); }
KG_API hipCtxPopCurrent(void** context) {
  return context != nullptr ? answer_with(__func__, context, kContext) : accept_call(__func__);
}
KG_API hipCtxGetDevice(int* device) { return answer_with(__func__, device, 0); }
KG_API hipCtxSynchronize() {
  return call(__func__, [] { open_device().wait_for_device(); });
}
KG_API hipDevicePrimaryCtxRetain(void** context, int device) {
  return answer_with(__func__, context, kContext, device);
}
KG_API hipDevicePrimaryCtxRelease(int device) { return accept_call(__func__, device); }
KG_API hipDevicePrimaryCtxReset(int device) { return accept_call(__func__, device); }

KG_API hipDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  return call(__func__, [&] {
    require_device(device);
    if (flags != nullptr) *flags = device_settings.flags;
    if (active != nullptr) *active = 1;
  });
}

KG_API hipGetProcAddress(const char* symbol, void** function, int version, std::uint64_t flags, int* status) {
  return find_function(symbol, function, version, flags == kPerThreadStreamFlag, status);
}

KG_API hipGetDriverEntryPoint(const char* symbol, void** function, std::uint64_t flags, int* status) {
  const bool per_thread =
      flags == kPerThreadStreamFlag || (flags != kLegacyStreamFlag && runtime::Queues::null_is_per_thread);
  return find_function(symbol, function, runtime_version(), per_thread, status);
}
KG_HIP_PER_THREAD(hipGetDriverEntryPoint);

// CUDA.

KG_API cuCtxCreate_v3(void** context, void*, int, unsigned, int device) {
  return answer_with(__func__, context, kContext, device);
}
KG_API cuCtxCreate_v4(void** context, void*, unsigned, int device) {
  return answer_with(__func__, context, kContext, device);
}
KG_API cuStreamGetCtx(void*, void** context) { return answer_with(__func__, context, kContext); }
KG_FORWARD(cuStreamGetCtx_ptsz, cuStreamGetCtx, true);
KG_API cuModuleGetLoadingMode(int* mode) {
  constexpr int kLazy = 2;
  return answer_with(__func__, mode, kLazy);
}

KG_CUDA_NAME(cuInit, hipInit);
KG_CUDA_NAME(cudaGetDeviceCount, hipGetDeviceCount);
KG_CUDA_NAME(cuDeviceGetCount, hipGetDeviceCount);
KG_CUDA_NAME(cudaGetDevice, hipGetDevice);
KG_CUDA_NAME(cudaSetDevice, hipSetDevice);
KG_CUDA_NAME(cudaInitDevice, hipSetDevice);
KG_CUDA_NAME(cuDeviceGet, hipDeviceGet);
KG_CUDA_NAME(cudaChooseDevice, hipChooseDevice);
KG_CUDA_NAME(cudaSetValidDevices, hipSetValidDevices);
KG_CUDA_NAME(cudaDeviceSynchronize, hipDeviceSynchronize);
KG_CUDA_NAME(cudaDeviceReset, hipDeviceReset);
KG_CUDA_NAME(cudaSetDeviceFlags, hipSetDeviceFlags);
KG_CUDA_NAME(cuCtxSetFlags, hipSetDeviceFlags);
KG_CUDA_NAME(cudaGetDeviceFlags, hipGetDeviceFlags);
KG_CUDA_NAME(cuCtxGetFlags, hipGetDeviceFlags);
KG_CUDA_NAME(cudaDeviceGetLimit, hipDeviceGetLimit);
KG_CUDA_NAME(cuCtxGetLimit, hipDeviceGetLimit);
KG_CUDA_NAME(cudaDeviceSetLimit, hipDeviceSetLimit);
KG_CUDA_NAME(cuCtxSetLimit, hipDeviceSetLimit);
KG_CUDA_NAME(cudaDeviceSetCacheConfig, hipDeviceSetCacheConfig);
KG_CUDA_NAME(cuCtxSetCacheConfig, hipDeviceSetCacheConfig);
KG_CUDA_NAME(cudaDeviceGetCacheConfig, hipDeviceGetCacheConfig);
KG_CUDA_NAME(cuCtxGetCacheConfig, hipDeviceGetCacheConfig);
KG_CUDA_NAME(cudaDeviceSetSharedMemConfig, hipDeviceSetSharedMemConfig);
KG_CUDA_NAME(cudaDeviceGetSharedMemConfig, hipDeviceGetSharedMemConfig);
KG_CUDA_NAME(cudaProfilerStart, hipProfilerStart);
KG_CUDA_NAME(cuProfilerStart, hipProfilerStart);
KG_CUDA_NAME(cudaCtxResetPersistingL2Cache, hipProfilerStart);
KG_CUDA_NAME(cudaProfilerStop, hipProfilerStop);
KG_CUDA_NAME(cuProfilerStop, hipProfilerStop);
KG_CUDA_NAME(cudaDeviceCanAccessPeer, hipDeviceCanAccessPeer);
KG_CUDA_NAME(cuDeviceCanAccessPeer, hipDeviceCanAccessPeer);
KG_CUDA_NAME(cudaDeviceEnablePeerAccess, hipDeviceEnablePeerAccess);
KG_CUDA_NAME(cudaDeviceDisablePeerAccess, hipDeviceDisablePeerAccess);
KG_CUDA_NAME(cudaDeviceGetP2PAttribute, hipDeviceGetP2PAttribute);
KG_CUDA_NAME(cuDeviceGetP2PAttribute, hipDeviceGetP2PAttribute);
KG_CUDA_NAME(cuCtxCreate_v2, hipCtxCreate);
KG_CUDA_NAME(cuCtxDestroy_v2, hipCtxDestroy);
KG_CUDA_NAME(cuCtxGetCurrent, hipCtxGetCurrent);
KG_CUDA_NAME(cuCtxSetCurrent, hipCtxSetCurrent);
KG_CUDA_NAME(cuCtxPushCurrent_v2, hipCtxPushCurrent);
KG_CUDA_NAME(cuCtxPopCurrent_v2, hipCtxPopCurrent);
KG_CUDA_NAME(cuCtxGetDevice, hipCtxGetDevice);
KG_CUDA_NAME(cuCtxGetDevice_v2, hipCtxGetDevice);
KG_CUDA_NAME(cuCtxSynchronize, hipCtxSynchronize);
KG_CUDA_NAME(cuCtxSynchronize_v2, hipCtxSynchronize);
KG_CUDA_NAME(cuDevicePrimaryCtxRetain, hipDevicePrimaryCtxRetain);
KG_CUDA_NAME(cuDevicePrimaryCtxRelease, hipDevicePrimaryCtxRelease);
KG_CUDA_NAME(cuDevicePrimaryCtxRelease_v2, hipDevicePrimaryCtxRelease);
KG_CUDA_NAME(cuDevicePrimaryCtxSetFlags_v2, hipDevicePrimaryCtxRelease);
KG_CUDA_NAME(cuDevicePrimaryCtxReset, hipDevicePrimaryCtxReset);
KG_CUDA_NAME(cuDevicePrimaryCtxReset_v2, hipDevicePrimaryCtxReset);
KG_CUDA_NAME(cuDevicePrimaryCtxGetState, hipDevicePrimaryCtxGetState);

}  // namespace kg::api
