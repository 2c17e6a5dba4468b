// Allocating memory, and asking what a pointer points at.
#include <cstring>

#include "emu/hip/api.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::hip {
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

void get_pointer_attribute(void* data, PointerAttribute attribute, void* pointer) {
  const auto give = [data](auto value) {
    std::memcpy(&result(static_cast<char*>(data)), static_cast<const void*>(&value), sizeof value);
  };
  const Allocation allocation = allocation_at(pointer);
  switch (attribute) {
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

KG_HIP_API hipMalloc(void** pointer, std::size_t bytes) {
  return allocate_call(__func__, pointer, bytes, MemoryKind::Device);
}

KG_HIP_API hipExtMallocWithFlags(void** pointer, std::size_t bytes, unsigned flags) {
  const bool host_may_use =
      flags == kMallocFineGrained || flags == kMallocSignalMemory || flags == kMallocUncached;
  return allocate_call(__func__, pointer, bytes, host_may_use ? MemoryKind::FineGrained : MemoryKind::Device,
                       flags);
}

KG_HIP_API hipHostMalloc(void** pointer, std::size_t bytes, unsigned flags) {
  return allocate_call(__func__, pointer, bytes, MemoryKind::Pinned, flags);
}
KG_HIP_ALIAS(hipHostAlloc, hipHostMalloc);

KG_HIP_API hipMallocHost(void** pointer, std::size_t bytes) {
  return allocate_call(__func__, pointer, bytes, MemoryKind::Pinned);
}
KG_HIP_ALIAS(hipMemAllocHost, hipMallocHost);

KG_HIP_API hipMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return allocate_call(__func__, pointer, bytes, MemoryKind::Managed, flags);
}

KG_HIP_API hipMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  return call(__func__, [&] { allocate_pitched(pointer, pitch, {width, height, 1}); });
}
KG_HIP_ALIAS(hipMemAllocPitch, hipMallocPitch);

KG_HIP_API hipMalloc3D(PitchedPointer* whole, Extent extent) {
  return call(__func__, [&] {
    result(whole) = {.xsize = extent.width, .ysize = extent.height};
    allocate_pitched(&whole->ptr, &whole->pitch, extent);
  });
}

// In ROCm each of these frees any kind of memory.
KG_HIP_API hipFree(void* pointer) {
  return call(__func__, [&] { allocations().release(pointer); });
}
KG_HIP_API hipHostFree(void* pointer) {
  return call(__func__, [&] { allocations().release(pointer); });
}
KG_HIP_ALIAS(hipFreeHost, hipHostFree);

KG_HIP_API hipHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return call(__func__,
              [&] { allocations().register_host_memory(pointer, bytes, flags, MemoryKind::Registered); });
}

KG_HIP_API hipHostUnregister(void* pointer) {
  return call(__func__, [&] { allocations().unregister_host_memory(pointer); });
}

KG_HIP_API hipHostGetDevicePointer(void** on_device, void* pointer, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0, "the flags must be 0");
    allocation_at(pointer);
    result(on_device) = pointer;
  });
}

KG_HIP_API hipHostGetFlags(unsigned* flags, void* pointer) {
  return call(__func__, [&] { result(flags) = allocation_at(pointer).flags; });
}

KG_HIP_API hipMemGetInfo(std::size_t* free, std::size_t* total) {
  return call(__func__, [&] {
    if (free != nullptr) *free = allocations().free_bytes();
    if (total != nullptr) *total = allocations().total_bytes;
  });
}

KG_HIP_API hipMemPtrGetInfo(void* pointer, std::size_t* bytes) {
  return call(__func__, [&] { result(bytes) = allocation_at(pointer).size; });
}

KG_HIP_API hipMemGetAddressRange(Address* begin, std::size_t* bytes, void* pointer) {
  return call(__func__, [&] {
    const Allocation allocation = allocation_at(pointer, ErrorCode::NotFound);
    if (begin != nullptr) *begin = allocation.begin;
    if (bytes != nullptr) *bytes = allocation.size;
  });
}

KG_HIP_API hipPointerGetAttributes(PointerAttributes* attributes, void* pointer) {
  return call(__func__, [&] {
    result(attributes) = {MemoryType::Unregistered, kInvalidDevice};
    if (rocm_major() >= 6 && !allocations().holding(pointer)) return;
    const Allocation allocation = allocation_at(pointer);
    *attributes = {type_of(allocation),
                   0,
                   pointer,
                   host_pointer_of(allocation, pointer),
                   allocation.kind == MemoryKind::Managed ? 1 : 0,
                   allocation.flags};
  });
}

KG_HIP_API hipPointerGetAttribute(void* data, PointerAttribute attribute, void* pointer) {
  return call(__func__, [&] { get_pointer_attribute(data, attribute, pointer); });
}

KG_HIP_API hipDrvPointerGetAttributes(unsigned count, const PointerAttribute* attributes, void** data,
                                      void* pointer) {
  return call(__func__, [&] {
    require(attributes != nullptr && data != nullptr, "a list is null");
    for (unsigned i = 0; i < count; ++i) get_pointer_attribute(data[i], attributes[i], pointer);
  });
}

KG_HIP_API hipMemAdvise(const void* pointer, std::size_t bytes) {
  return take_advice(__func__, pointer, bytes);
}
KG_HIP_ALIAS(hipMemAdvise_v2, hipMemAdvise);

KG_HIP_API hipMemPrefetchAsync(const void* pointer, std::size_t bytes) {
  return take_advice(__func__, pointer, bytes);
}
KG_HIP_ALIAS(hipMemPrefetchAsync_v2, hipMemPrefetchAsync);

KG_HIP_API hipStreamAttachMemAsync(void*, const void* pointer, std::size_t bytes) {
  return take_advice(__func__, pointer, std::max<std::size_t>(bytes, 1));  // 0 stands for all of it.
}

}  // namespace kg::hip
