// Choosing, waiting for and resetting the device; its limits and contexts; and finding functions by name.
#include "emu/hip/device.hpp"

#include <dlfcn.h>

#include "emu/hip/api.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::hip {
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
  Dl_info own;
  dladdr(static_cast<const void*>(&kContext), &own);
  void* library = dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  void* found = per_thread ? dlsym(library, (name + "_spt").c_str()) : nullptr;
  // The search would go on into the C library.
  if (found == nullptr && name.find("hip") != name.npos) found = dlsym(library, name.c_str());
  dlclose(library);
  return session().call("hipGetProcAddress", [&] {
    result(function) = found;
    if (status != nullptr) *status = found != nullptr ? kFound : kNotFound;
    require(found != nullptr, "no such function");
  });
}

constexpr std::uint64_t kLegacyStreamFlag = 1, kPerThreadStreamFlag = 2;

}  // namespace

KG_HIP_API hipInit(unsigned flags) {
  return call(__func__, [&] { require(flags == 0, "the flags must be 0"); });
}

KG_HIP_API hipDriverGetVersion(int* version) { return answer_with(__func__, version, runtime_version()); }
KG_HIP_API hipRuntimeGetVersion(int* version) { return answer_with(__func__, version, runtime_version()); }

KG_HIP_API hipGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return answer_with(__func__, count, 1);
}

KG_HIP_API hipGetDevice(int* device) { return answer_with(__func__, device, 0); }
KG_HIP_API hipSetDevice(int device) { return accept_call(__func__, device); }
KG_HIP_API hipDeviceGet(int* device, int ordinal) { return answer_with(__func__, device, 0, ordinal); }
KG_HIP_API hipChooseDevice(int* device, const void*) { return answer_with(__func__, device, 0); }
KG_HIP_API hipChooseDeviceR0000(int* device, const void*) { return answer_with(__func__, device, 0); }
KG_HIP_API hipChooseDeviceR0600(int* device, const void*) { return answer_with(__func__, device, 0); }

KG_HIP_API hipSetValidDevices(const int* devices, int count) {
  return call(__func__, [&] {
    for (int i = 0; i < count; ++i) require_device((&given(devices))[i]);
  });
}

KG_HIP_API hipDeviceSynchronize() {
  return call(__func__, [] { open_device().wait_for_device(); });
}
KG_HIP_API hipDeviceReset() { return call(__func__, reset_device); }

KG_HIP_API hipSetDeviceFlags(unsigned flags) {
  return call(__func__, [&] { device_settings.flags = flags; });
}
KG_HIP_API hipGetDeviceFlags(unsigned* flags) {
  return call(__func__, [&] { result(flags) = device_settings.flags; });
}

KG_HIP_API hipDeviceGetLimit(std::size_t* value, Limit limit) {
  return call(__func__, [&] { result(value) = limit_named(limit); });
}

KG_HIP_API hipDeviceSetLimit(Limit limit, std::size_t value) {
  return call(__func__, [&] {
    constexpr std::size_t kMostStackBytes = (128 << 10) - 16;
    require(limit != Limit::StackSize || value <= kMostStackBytes, "the stack is too large");
    limit_named(limit) = value;
  });
}

// AMD's cards have no choice of caches or of the width of shared memory's banks.
KG_HIP_API hipDeviceSetCacheConfig(int) { return accept_call(__func__); }
KG_HIP_API hipDeviceGetCacheConfig(int* config) { return answer_with(__func__, config, 0); }
KG_HIP_API hipDeviceSetSharedMemConfig(int) { return accept_call(__func__); }
KG_HIP_API hipDeviceGetSharedMemConfig(int* config) { return answer_with(__func__, config, 1); }
KG_HIP_API hipProfilerStart() { return accept_call(__func__); }
KG_HIP_API hipProfilerStop() { return accept_call(__func__); }

// A device is not its own peer.
KG_HIP_API hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer_with(__func__, can, 0, device | peer);
}
KG_HIP_API hipDeviceEnablePeerAccess(int, unsigned) { return accept_call(__func__, kInvalidDevice); }
KG_HIP_API hipDeviceDisablePeerAccess(int) { return accept_call(__func__, kInvalidDevice); }
KG_HIP_API hipDeviceGetP2PAttribute(int*, int, int, int) { return accept_call(__func__, kInvalidDevice); }

KG_HIP_API hipCtxCreate(void** context, unsigned, int device) {
  return answer_with(__func__, context, kContext, device);
}
KG_HIP_API hipCtxDestroy(void*) { return accept_call(__func__); }
KG_HIP_API hipCtxGetCurrent(void** context) { return answer_with(__func__, context, kContext); }
KG_HIP_API hipCtxSetCurrent(void*) { return accept_call(__func__); }
KG_HIP_API hipCtxPushCurrent(void*) { return accept_call(__func__); }
KG_HIP_API hipCtxPopCurrent(void** context) {
  return context != nullptr ? answer_with(__func__, context, kContext) : accept_call(__func__);
}
KG_HIP_API hipCtxGetDevice(int* device) { return answer_with(__func__, device, 0); }
KG_HIP_API hipCtxSynchronize() {
  return call(__func__, [] { open_device().wait_for_device(); });
}
KG_HIP_API hipDevicePrimaryCtxRetain(void** context, int device) {
  return answer_with(__func__, context, kContext, device);
}
KG_HIP_API hipDevicePrimaryCtxRelease(int device) { return accept_call(__func__, device); }
KG_HIP_API hipDevicePrimaryCtxReset(int device) { return accept_call(__func__, device); }

KG_HIP_API hipDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  return call(__func__, [&] {
    require_device(device);
    if (flags != nullptr) *flags = device_settings.flags;
    if (active != nullptr) *active = 1;
  });
}

KG_HIP_API hipGetProcAddress(const char* symbol, void** function, int version, std::uint64_t flags,
                             int* status) {
  return find_function(symbol, function, version, flags == kPerThreadStreamFlag, status);
}

KG_HIP_API hipGetDriverEntryPoint(const char* symbol, void** function, std::uint64_t flags, int* status) {
  const bool per_thread =
      flags == kPerThreadStreamFlag || (flags != kLegacyStreamFlag && runtime::Queues::null_is_per_thread);
  return find_function(symbol, function, runtime_version(), per_thread, status);
}
KG_HIP_PER_THREAD(hipGetDriverEntryPoint);

}  // namespace kg::hip
