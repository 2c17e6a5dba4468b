// The name, the size and the address of the device.
#include <cstring>

#include "emu/api/api.hpp"

namespace kg::api {
namespace {

constexpr const char* kPciAddress = "0000:01:00.0";

ErrorCode give_text(const char* name, char* to, int length, int device,
                    const std::function<std::string()>& text) {
  return call(name, [&] {
    require_device(device);
    require(to != nullptr && length > 0, "there is no room for the text");
    std::snprintf(to, length, "%s", text().c_str());
  });
}

}  // namespace

KG_API hipDeviceComputeCapability(int* major, int* minor, int device) {
  return call(__func__, [&] {
    require_device(device);
    result(major) = card().major;
    result(minor) = card().minor;
  });
}

KG_API hipDeviceGetName(char* name, int length, int device) {
  return give_text(__func__, name, length, device, [] { return card().product_name(); });
}

KG_API hipDeviceGetPCIBusId(char* address, int length, int device) {
  return give_text(__func__, address, length, device, [] { return kPciAddress; });
}

KG_API hipDeviceGetByPCIBusId(int* device, const char* address) {
  return call(__func__, [&] {
    require(std::strcmp(&given(address), kPciAddress) == 0, "no device has that address");
    result(device) = 0;
  });
}

KG_API hipDeviceGetUuid(char* uuid, int device) {
  return call(__func__, [&] {
    require_device(device);
    constexpr std::size_t kBytes = 16;
    std::memset(&result(uuid), 0, kBytes);
    card().device_name().copy(uuid, kBytes);
  });
}

KG_API hipDeviceTotalMem(std::size_t* bytes, int device) {
  return call(__func__, [&] {
    require_device(device);
    result(bytes) = card().memory_bytes;
  });
}

// CUDA.

KG_CUDA_NAME(cuDeviceComputeCapability, hipDeviceComputeCapability);
KG_CUDA_NAME(cuDeviceGetName, hipDeviceGetName);
KG_CUDA_NAME(cudaDeviceGetPCIBusId, hipDeviceGetPCIBusId);
KG_CUDA_NAME(cuDeviceGetPCIBusId, hipDeviceGetPCIBusId);
KG_CUDA_NAME(cudaDeviceGetByPCIBusId, hipDeviceGetByPCIBusId);
KG_CUDA_NAME(cuDeviceGetByPCIBusId, hipDeviceGetByPCIBusId);
KG_CUDA_NAME(cuDeviceGetUuid, hipDeviceGetUuid);
KG_CUDA_NAME(cuDeviceGetUuid_v2, hipDeviceGetUuid);
KG_CUDA_NAME(cuDeviceTotalMem_v2, hipDeviceTotalMem);

}  // namespace kg::api
