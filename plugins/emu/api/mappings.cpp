// Virtual memory management.
#include <span>

#include "emu/api/api.hpp"
#include "emu/runtime/virtual_memory.hpp"

namespace kg::api {

using runtime::MappingAccess;
using runtime::virtual_memory;

KG_API hipMemGetAllocationGranularity(std::size_t* bytes, const AllocationProperties* properties) {
  return call(__func__, [&] {
    given(properties);
    result(bytes) = runtime::VirtualMemory::kGranule;
  });
}

KG_API hipMemAddressReserve(void** range, std::size_t bytes, std::size_t alignment, void* hint,
                            std::uint64_t flags) {
  return call(__func__, [&] {
    require(range != nullptr && flags == 0, "the range is null, or the flags are not 0");
    *range = virtual_memory().reserve(bytes, alignment, hint);
  });
}

KG_API hipMemAddressFree(void* range, std::size_t bytes) {
  return call(__func__, [&] { virtual_memory().unreserve(range, bytes); });
}

KG_API hipMemCreate(void** handle, std::size_t bytes, const AllocationProperties* properties) {
  return call(__func__, [&] {
    const bool on_host = given(properties).location.type != LocationType::Device;
    if (!on_host) require_device(properties->location.id);
    result(handle) = virtual_memory().create(bytes, on_host, *properties);
  });
}

KG_API hipMemRelease(void* handle) {
  return call(__func__, [&] { virtual_memory().release(handle); });
}

KG_API hipMemRetainAllocationHandle(void** handle, void* mapped) {
  return call(__func__, [&] { result(handle) = virtual_memory().retain(mapped); });
}

KG_API hipMemGetAllocationPropertiesFromHandle(AllocationProperties* properties, void* handle) {
  return call(__func__, [&] {
    result(properties) = std::any_cast<AllocationProperties>(virtual_memory().properties(handle));
  });
}

KG_API hipMemMap(void* at, std::size_t bytes, std::size_t offset, void* handle, std::uint64_t flags) {
  return call(__func__, [&] {
    require(offset == 0 && flags == 0, "the offset and the flags must be 0");
    virtual_memory().map(at, bytes, handle);
  });
}

KG_API hipMemUnmap(void* at, std::size_t bytes) {
  return call(__func__, [&] { virtual_memory().unmap(at, bytes); });
}

KG_API hipMemSetAccess(void* at, std::size_t bytes, const AccessDescription* list, std::size_t count) {
  return call(__func__, [&] {
    require(list != nullptr && count != 0, "the list is empty");
    for (const auto& [location, flags] : std::span(list, count)) {
      if (location.type != LocationType::Device) {
        virtual_memory().share_with_host(at, bytes);
        continue;
      }
      require_device(location.id);
      const auto access = static_cast<MappingAccess>(flags);
      require(access == MappingAccess::None || access == MappingAccess::Read ||
                  access == MappingAccess::ReadWrite,
              "no such access");
      virtual_memory().set_access(at, bytes, access);
    }
  });
}

KG_API hipMemGetAccess(std::uint64_t* flags, const Location*, void* mapped) {
  return call(__func__, [&] { result(flags) = static_cast<std::uint64_t>(virtual_memory().access(mapped)); });
}

// CUDA.

KG_CUDA_NAME(cuMemGetAllocationGranularity, hipMemGetAllocationGranularity);
KG_CUDA_NAME(cuMemAddressReserve, hipMemAddressReserve);
KG_CUDA_NAME(cuMemAddressFree, hipMemAddressFree);
KG_CUDA_NAME(cuMemCreate, hipMemCreate);
KG_CUDA_NAME(cuMemRelease, hipMemRelease);
KG_CUDA_NAME(cuMemRetainAllocationHandle, hipMemRetainAllocationHandle);
KG_CUDA_NAME(cuMemGetAllocationPropertiesFromHandle, hipMemGetAllocationPropertiesFromHandle);
KG_CUDA_NAME(cuMemMap, hipMemMap);
KG_CUDA_NAME(cuMemUnmap, hipMemUnmap);
KG_CUDA_NAME(cuMemSetAccess, hipMemSetAccess);
KG_CUDA_NAME(cuMemGetAccess, hipMemGetAccess);

}  // namespace kg::api
