// What the test programs of HIP share.
#pragma once

#include <hip/hip_runtime.h>

#include "scenario.hpp"

#define OK(call) EXPECT((call) == hipSuccess)
/// The call must return the error, and leave it as the last one.
#define FAILS(call, error) EXPECT((call) == (error) && hipGetLastError() == (error))

inline int* device_ints(int count) {
  int* memory = nullptr;
  OK(hipMalloc(&memory, count * sizeof(int)));
  return memory;
}

inline std::vector<int> read_ints(const int* memory, int count) {
  std::vector<int> values(count);
  OK(hipMemcpy(values.data(), memory, count * sizeof(int), hipMemcpyDeviceToHost));
  return values;
}

/// Reserves four granules, and maps the first `mapped` of them, each to memory of its own.
inline int* mapped_ints(int mapped, size_t& granule) {
  hipMemAllocationProp kind{};
  kind.type = hipMemAllocationTypePinned;
  kind.location.type = hipMemLocationTypeDevice;
  OK(hipMemGetAllocationGranularity(&granule, &kind, hipMemAllocationGranularityRecommended));
  char* range = nullptr;
  OK(hipMemAddressReserve(reinterpret_cast<void**>(&range), 4 * granule, 0, nullptr, 0));
  for (int i = 0; i < mapped; ++i) {
    hipMemGenericAllocationHandle_t memory;
    const hipMemAccessDesc access{kind.location, hipMemAccessFlagsProtReadWrite};
    OK(hipMemCreate(&memory, granule, &kind, 0));
    OK(hipMemMap(range + i * granule, granule, 0, memory, 0));
    OK(hipMemRelease(memory));
    OK(hipMemSetAccess(range + i * granule, granule, &access, 1));
  }
  return reinterpret_cast<int*>(range);
}
