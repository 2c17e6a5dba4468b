// Allocating memory, and asking what a pointer points at.
#include <cstring>

#include "emu/api/api.hpp"
#include "emu/api/device.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::api {
namespace {

using runtime::Allocation;
using runtime::allocations;
using runtime::MemoryKind;

ErrorCode allocate_call(const char* name, void** pointer, std::size_t bytes, MemoryKind kind,
                        unsigned flags = 0) {
  return call(name, [&] {
    result(pointer) = nullptr;
    *pointer = allocations().allocate(bytes, kind, flags);
  });
}

void allocate_pitched(void** pointer, std::size_t* pitch, Extent extent) {
  constexpr std::size_t kRowAlignment = 256;
  std::size_t bytes = 0;
  result(pitch) = (extent.width + kRowAlignment - 1) / kRowAlignment * kRowAlignment;
  require(*pitch >= extent.width && !__builtin_mul_overflow(*pitch, extent.height, &bytes) &&
              !__builtin_mul_overflow(bytes, extent.depth, &bytes),
          "out of memory", ErrorCode::NoMemory);
  result(pointer) = allocations().allocate(bytes, MemoryKind::Device);
}

Allocation allocation_at(const void* pointer, ErrorCode otherwise = ErrorCode::InvalidValue) {
  const std::optional<Allocation> found = allocations().holding(pointer);
  if (!found) throw RuntimeError{otherwise, "the pointer is not in memory that the device can use"};
  return *found;
}

MemoryType type_of(const Allocation& allocation) {
  // ROCm 5 counted from 0 for the host, and had no number for managed memory.
  if (rocm_major() < 6) return static_cast<MemoryType>(allocation.kind < MemoryKind::Pinned ? 1 : 0);
  return allocation.kind == MemoryKind::Managed ? MemoryType::Managed
         : allocation.is_on_host()              ? MemoryType::Host
                                                : MemoryType::Device;
}

void* host_pointer_of(const Allocation& allocation, void* pointer) {
  return allocation.kind >= MemoryKind::Pinned ? pointer : nullptr;
}

PointerAttributes attributes_of_pointer(void* pointer) {
  if (rocm_major() >= 6 && !allocations().holding(pointer)) return {MemoryType::Unregistered, kInvalidDevice};
  const Allocation allocation = allocation_at(pointer);
  return {type_of(allocation),
          0,
          pointer,
          host_pointer_of(allocation, pointer),
          allocation.kind == MemoryKind::Managed ? 1 : 0,
          allocation.flags};
}

void get_pointer_attribute(void* data, PointerAttribute attribute, void* pointer) {
  const auto give = [data]<class Value>(Value value) {
    std::memcpy(&result(static_cast<char*>(data)), static_cast<const void*>(&value), sizeof(Value));
  };
  const Allocation allocation = allocation_at(pointer);
  switch (attribute) {
    case PointerAttribute::Context:
      return give(&device_settings);
    case PointerAttribute::MemoryType:
      return give(type_of(allocation));
    case PointerAttribute::DevicePointer:
      return give(pointer);
    case PointerAttribute::HostPointer:
      require(host_pointer_of(allocation, pointer) != nullptr, "the host cannot use that memory");
      return give(pointer);
    case PointerAttribute::BufferId:
      return give(static_cast<std::uint32_t>(allocation.serial));
    case PointerAttribute::IsManaged:
      return give(allocation.kind == MemoryKind::Managed);
    case PointerAttribute::DeviceOrdinal:
      return give(0);
    case PointerAttribute::RangeStartAddr:
      return give(allocation.begin);
    case PointerAttribute::RangeSize:
      return give(allocation.size);
    case PointerAttribute::Mapped:
      return give(true);
    default:
      session().unsupported("the pointer attribute " + std::to_string(static_cast<int>(attribute)));
  }
}

/// Where memory lies makes no difference here, so advice on it is only tested.
ErrorCode take_advice(const char* name, const void* pointer, std::size_t bytes) {
  return call(name, [&] {
    require(pointer != nullptr && bytes != 0, "the range is empty");
    if (const std::optional<Allocation> allocation = allocations().holding(pointer)) {
      require(bytes <= allocation->begin + allocation->size - reinterpret_cast<Address>(pointer),
              "the range goes past the end of its allocation");
    }
  });
}

}  // namespace

KG_API hipMalloc(void** pointer, std::size_t bytes) {
  return allocate_call(__func__, pointer, bytes, MemoryKind::Device);
}

KG_API hipExtMallocWithFlags(void** pointer, std::size_t bytes, unsigned flags) {
  const bool host_may_use =
      flags == kMallocFineGrained || flags == kMallocSignalMemory || flags == kMallocUncached;
  return allocate_call(__func__, pointer, bytes, host_may_use ? MemoryKind::FineGrained : MemoryKind::Device,
                       flags);
}

KG_API hipHostMalloc(void** pointer, std::size_t bytes, unsigned flags) {
  return allocate_call(__func__, pointer, bytes, MemoryKind::Pinned, flags);
}
KG_ALIAS(hipHostAlloc, hipHostMalloc);

KG_API hipMallocHost(void** pointer, std::size_t bytes) {
  return allocate_call(__func__, pointer, bytes, MemoryKind::Pinned);
}
KG_ALIAS(hipMemAllocHost, hipMallocHost);

KG_API hipMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return allocate_call(__func__, pointer, bytes, MemoryKind::Managed, flags);
}

KG_API hipMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  return call(__func__, [&] { allocate_pitched(pointer, pitch, {width, height, 1}); });
}
KG_ALIAS(hipMemAllocPitch, hipMallocPitch);

KG_API hipMalloc3D(PitchedPointer* whole, Extent extent) {
  return call(__func__, [&] {
    result(whole) = {.xsize = extent.width, .ysize = extent.height};
    allocate_pitched(&whole->ptr, &whole->pitch, extent);
  });
}

// In ROCm each of these frees any kind of memory.
KG_API hipFree(void* pointer) {
  return call(__func__, [&] { allocations().release(pointer); });
}
KG_API hipHostFree(void* pointer) {
  return call(__func__, [&] { allocations().release(pointer); });
}
KG_ALIAS(hipFreeHost, hipHostFree);

KG_API hipHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return call(__func__,
              [&] { allocations().register_host_memory(pointer, bytes, flags, MemoryKind::Registered); });
}

KG_API hipHostUnregister(void* pointer) {
  return call(__func__, [&] { allocations().unregister_host_memory(pointer); });
}

KG_API hipHostGetDevicePointer(void** on_device, void* pointer, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0, "the flags must be 0");
    allocation_at(pointer);
    result(on_device) = pointer;
  });
}

KG_API hipHostGetFlags(unsigned* flags, void* pointer) {
  return call(__func__, [&] { result(flags) = allocation_at(pointer).flags; });
}

KG_API hipMemGetInfo(std::size_t* free, std::size_t* total) {
  return call(__func__, [&] {
    if (free != nullptr) *free = allocations().free_bytes();
    if (total != nullptr) *total = allocations().total_bytes;
  });
}

KG_API hipMemPtrGetInfo(void* pointer, std::size_t* bytes) {
  return call(__func__, [&] { result(bytes) = allocation_at(pointer).size; });
}

KG_API hipMemGetAddressRange(Address* begin, std::size_t* bytes, void* pointer) {
  return call(__func__, [&] {
    const Allocation allocation = allocation_at(pointer, ErrorCode::NotFound);
    if (begin != nullptr) *begin = allocation.begin;
    if (bytes != nullptr) *bytes = allocation.size;
  });
}

KG_API hipPointerGetAttributes(PointerAttributes* attributes, void* pointer) {
  return call(__func__, [&] { result(attributes) = attributes_of_pointer(pointer); });
}

KG_API hipPointerGetAttribute(void* data, PointerAttribute attribute, void* pointer) {
  return call(__func__, [&] { get_pointer_attribute(data, attribute, pointer); });
}

KG_API hipDrvPointerGetAttributes(unsigned count, const PointerAttribute* attributes, void** data,
                                  void* pointer) {
  return call(__func__, [&] {
    require(attributes != nullptr && data != nullptr, "a list is null");
    for (unsigned i = 0; i < count; ++i) get_pointer_attribute(data[i], attributes[i], pointer);
  });
}

KG_API hipMemAdvise(const void* pointer, std::size_t bytes) { return take_advice(__func__, pointer, bytes); }
KG_ALIAS(hipMemAdvise_v2, hipMemAdvise);

KG_API hipMemPrefetchAsync(const void* pointer, std::size_t bytes) {
  return take_advice(__func__, pointer, bytes);
}
KG_ALIAS(hipMemPrefetchAsync_v2, hipMemPrefetchAsync);

KG_API hipStreamAttachMemAsync(void*, const void* pointer, std::size_t bytes) {
  return take_advice(__func__, pointer, std::max<std::size_t>(bytes, 1));  // 0 stands for all of it.
}

// CUDA.

/// CUDA's struct begins as HIP's does.
KG_API cudaPointerGetAttributes(char* attributes, void* pointer) {
  return call(__func__, [&] {
    const PointerAttributes all = attributes_of_pointer(pointer);
    std::memcpy(&result(attributes), &all, offsetof(PointerAttributes, isManaged));
  });
}

KG_CUDA_NAME(cudaMalloc, hipMalloc);
KG_CUDA_NAME(cuMemAlloc_v2, hipMalloc);
KG_CUDA_NAME(cudaHostAlloc, hipHostMalloc);
KG_CUDA_NAME(cuMemHostAlloc, hipHostMalloc);
KG_CUDA_NAME(cudaMallocHost, hipMallocHost);
KG_CUDA_NAME(cuMemAllocHost_v2, hipMallocHost);
KG_CUDA_NAME(cudaMallocManaged, hipMallocManaged);
KG_CUDA_NAME(cuMemAllocManaged, hipMallocManaged);
KG_CUDA_NAME(cudaMallocPitch, hipMallocPitch);
KG_CUDA_NAME(cuMemAllocPitch_v2, hipMallocPitch);
KG_CUDA_NAME(cudaMalloc3D, hipMalloc3D);
KG_CUDA_NAME(cudaFree, hipFree);
KG_CUDA_NAME(cuMemFree_v2, hipFree);
KG_CUDA_NAME(cudaFreeHost, hipHostFree);
KG_CUDA_NAME(cuMemFreeHost, hipHostFree);
KG_CUDA_NAME(cudaHostRegister, hipHostRegister);
KG_CUDA_NAME(cuMemHostRegister_v2, hipHostRegister);
KG_CUDA_NAME(cudaHostUnregister, hipHostUnregister);
KG_CUDA_NAME(cuMemHostUnregister, hipHostUnregister);
KG_CUDA_NAME(cudaHostGetDevicePointer, hipHostGetDevicePointer);
KG_CUDA_NAME(cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer);
KG_CUDA_NAME(cudaHostGetFlags, hipHostGetFlags);
KG_CUDA_NAME(cuMemHostGetFlags, hipHostGetFlags);
KG_CUDA_NAME(cudaMemGetInfo, hipMemGetInfo);
KG_CUDA_NAME(cuMemGetInfo_v2, hipMemGetInfo);
KG_CUDA_NAME(cuMemGetAddressRange_v2, hipMemGetAddressRange);
KG_CUDA_NAME(cuPointerGetAttribute, hipPointerGetAttribute);
KG_CUDA_NAME(cuPointerGetAttributes, hipDrvPointerGetAttributes);
KG_CUDA_NAME(cudaMemAdvise, hipMemAdvise);
KG_CUDA_NAME(cuMemAdvise, hipMemAdvise);
KG_CUDA_NAME(cudaMemAdvise_v2, hipMemAdvise);
KG_CUDA_NAME(cuMemAdvise_v2, hipMemAdvise);
KG_CUDA_STREAM_NAME(cudaMemPrefetchAsync, hipMemPrefetchAsync);
KG_CUDA_STREAM_NAME(cuMemPrefetchAsync, hipMemPrefetchAsync);
KG_CUDA_STREAM_NAME(cudaMemPrefetchAsync_v2, hipMemPrefetchAsync);
KG_CUDA_STREAM_NAME(cuMemPrefetchAsync_v2, hipMemPrefetchAsync);
KG_CUDA_STREAM_NAME(cudaStreamAttachMemAsync, hipStreamAttachMemAsync);
KG_CUDA_STREAM_NAME(cuStreamAttachMemAsync, hipStreamAttachMemAsync);

}  // namespace kg::api
