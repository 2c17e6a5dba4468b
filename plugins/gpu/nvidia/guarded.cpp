// Memory between unmapped ranges, through the driver's virtual memory calls.
#include "gpu/nvidia/driver.hpp"
#include "gpu/runtime.hpp"

namespace kg::services::vendor {

using nvidia::throw_on_driver_error;

void* allocate_guarded(std::uint64_t bytes, std::uint64_t& mapped) {
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, opened_device().index};
  std::size_t granule = 0;
  throw_on_driver_error(
      KG_DRIVER(cuMemGetAllocationGranularity)(&granule, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  mapped = round_up(bytes, granule);

  CUdeviceptr range = 0;
  throw_on_driver_error(KG_DRIVER(cuMemAddressReserve)(&range, mapped + 2 * kGuardBytes, granule, 0, 0));
  const CUdeviceptr start = range + kGuardBytes;
  CUmemGenericAllocationHandle pages = 0;
  CUresult result = KG_DRIVER(cuMemCreate)(&pages, mapped, &kind, 0);
  if (result == CUDA_SUCCESS) {
    result = KG_DRIVER(cuMemMap)(start, mapped, 0, pages, 0);
    KG_DRIVER(cuMemRelease)(pages);  // The mapping keeps them.
  }
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (result == CUDA_SUCCESS) result = KG_DRIVER(cuMemSetAccess)(start, mapped, &access, 1);
  if (result != CUDA_SUCCESS) release_guarded(reinterpret_cast<void*>(start), mapped);
  throw_on_driver_error(result);
  return reinterpret_cast<void*>(start);
}

void release_guarded(void* memory, std::uint64_t mapped) {
  const auto start = reinterpret_cast<CUdeviceptr>(memory);
  KG_DRIVER(cuMemUnmap)(start, mapped);
  KG_DRIVER(cuMemAddressFree)(start - kGuardBytes, mapped + 2 * kGuardBytes);
}

}  // namespace kg::services::vendor
