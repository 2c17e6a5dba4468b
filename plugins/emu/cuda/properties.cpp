// What CUDA says about the device. Textures and sharing with other processes are not emulated, and count 0.
#include <climits>
#include <cstring>

#include "emu/api/api.hpp"
#include "emu/ptx/arch.hpp"

namespace kg::api {
namespace {

constexpr int kLastAttribute = 160;

/// By the numbers of CUdevice_attribute, which cudaDeviceAttr shares.
int cuda_attribute(int attribute) {
  const Card& own = card();
  const ptx::Arch& arch = ptx::kArchs[own.index];
  const int is_hopper = arch.is_hopper() ? 1 : 0;
  static const auto* const values = new std::map<int, std::uint64_t>{
      {1, device::kMostBlockThreads},            // MAX_THREADS_PER_BLOCK
      {2, device::kMostBlockThreads},            // MAX_BLOCK_DIM_X
      {3, device::kMostBlockThreads},            // MAX_BLOCK_DIM_Y
      {4, 64},                                   // MAX_BLOCK_DIM_Z
      {5, INT_MAX},                              // MAX_GRID_DIM_X
      {6, 65535},                                // MAX_GRID_DIM_Y
      {7, 65535},                                // MAX_GRID_DIM_Z
      {8, device::kSharedBytesWithoutOptIn},     // MAX_SHARED_MEMORY_PER_BLOCK
      {9, 65536},                                // TOTAL_CONSTANT_MEMORY
      {10, own.wave_size},                       // WARP_SIZE
      {11, INT_MAX},                             // MAX_PITCH
      {12, ptx::kRegistersPerProcessor},         // MAX_REGISTERS_PER_BLOCK
      {13, is_hopper != 0 ? 1980000 : 1410000},  // CLOCK_RATE
      {14, 512},                                 // TEXTURE_ALIGNMENT
      {15, 1},                                   // GPU_OVERLAP
      {16, arch.processors},                     // MULTIPROCESSOR_COUNT
      {19, 1},                                   // CAN_MAP_HOST_MEMORY
      {30, 512},                                 // SURFACE_ALIGNMENT
      {31, 1},                                   // CONCURRENT_KERNELS
      {32, 1},                                   // ECC_ENABLED
      {33, 1},                                   // PCI_BUS_ID
      {36, is_hopper != 0 ? 2619000 : 1593000},  // MEMORY_CLOCK_RATE
      {37, 5120},                                // GLOBAL_MEMORY_BUS_WIDTH
      {38, own.last_cache_bytes},                // L2_CACHE_SIZE
      {39, ptx::kThreadsPerProcessor},           // MAX_THREADS_PER_MULTIPROCESSOR
      {40, 3},                                   // ASYNC_ENGINE_COUNT
      {41, 1},                                   // UNIFIED_ADDRESSING
      {51, 32},                                  // TEXTURE_PITCH_ALIGNMENT
      {75, own.major},                           // COMPUTE_CAPABILITY_MAJOR
      {76, own.minor},                           // COMPUTE_CAPABILITY_MINOR
      {78, 1},                                   // STREAM_PRIORITIES_SUPPORTED
      {79, 1},                                   // GLOBAL_L1_CACHE_SUPPORTED
      {80, 1},                                   // LOCAL_L1_CACHE_SUPPORTED
      {81, arch.shared_per_processor},           // MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
      {82, ptx::kRegistersPerProcessor},         // MAX_REGISTERS_PER_MULTIPROCESSOR
      {83, 1},                                   // MANAGED_MEMORY
      {87, 2},                                   // SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO
      {89, 1},                                   // CONCURRENT_MANAGED_ACCESS
      {90, 1},                                   // COMPUTE_PREEMPTION_SUPPORTED
      {91, 1},                                   // CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM
      {95, 1},                                   // COOPERATIVE_LAUNCH
      {97, arch.shared_per_block},               // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
      {99, 1},                                   // HOST_REGISTER_SUPPORTED
      {102, 1},                                  // VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED
      {106, ptx::kBlocksPerProcessor},           // MAX_BLOCKS_PER_MULTIPROCESSOR
      {108, own.last_cache_bytes / 8 * 5},       // MAX_PERSISTING_L2_CACHE_SIZE
      {109, 128 << 20},                          // MAX_ACCESS_POLICY_WINDOW_SIZE
      {111, ptx::kReservedSharedBytes},          // RESERVED_SHARED_MEMORY_PER_BLOCK
      {115, 1},                                  // MEMORY_POOLS_SUPPORTED
      {120, is_hopper},                          // CLUSTER_LAUNCH
      {127, is_hopper},                          // TENSOR_MAP_ACCESS_SUPPORTED
  };
  require(attribute > 0 && attribute <= kLastAttribute, "no such attribute");
  return values->contains(attribute) ? static_cast<int>(values->at(attribute)) : 0;
}

/// A member of cudaDeviceProp, by the attribute that it holds.
struct Member {
  enum Kind : std::uint8_t { kInt, kSize, kUntil12 };

  // NOLINTNEXTLINE(google-explicit-constructor): most entries of the table are bare numbers
  constexpr Member(int attribute, Kind kind = kInt, int count = 1)
      : attribute(attribute), kind(kind), count(count) {}

  int attribute;  ///< 0 for zeros.
  Kind kind;
  int count;
};

/// Those after `totalGlobalMem`, in their order. CUDA 13 dropped some.
constexpr Member kMembers[] = {{8, Member::kSize},
                               12,
                               10,
                               {11, Member::kSize},
                               1,
                               2,
                               3,
                               4,
                               5,
                               6,
                               7,
                               {13, Member::kUntil12},
                               {9, Member::kSize},
                               75,
                               76,
                               {14, Member::kSize},
                               {51, Member::kSize},
                               {15, Member::kUntil12},
                               16,
                               {17, Member::kUntil12},
                               18,
                               19,
                               {20, Member::kUntil12},
                               {0, Member::kUntil12},
                               {0, Member::kInt, 39},
                               {30, Member::kSize},
                               31,
                               32,
                               33,
                               34,
                               50,
                               35,
                               40,
                               41,
                               {36, Member::kUntil12},
                               37,
                               38,
                               108,
                               39,
                               78,
                               79,
                               80,
                               {81, Member::kSize},
                               82,
                               83,
                               84,
                               85,
                               86,
                               {87, Member::kUntil12},
                               88,
                               89,
                               90,
                               91,
                               95,
                               {96, Member::kUntil12},
                               {97, Member::kSize},
                               100,
                               101,
                               106,
                               109,
                               {111, Member::kSize},
                               99,
                               112,
                               113,
                               114,
                               115,
                               116,
                               117,
                               118,
                               119,
                               121,
                               125,
                               120,
                               129,
                               {0, Member::kInt, 63}};

std::string cuda_properties(bool is_of_12) {
  constexpr std::size_t kNameBytes = 256, kIdBytes = 32;
  std::string bytes = card().product_name();
  bytes.resize(kNameBytes);
  bytes += card().device_name();
  bytes.resize(kNameBytes + kIdBytes);
  const auto append = [&](auto value) {
    bytes.resize((bytes.size() + sizeof value - 1) / sizeof value * sizeof value);
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  append(card().memory_bytes);
  for (const auto& [attribute, kind, count] : kMembers) {
    const int value = attribute != 0 ? cuda_attribute(attribute) : 0;
    for (int i = 0; i < count && (kind != Member::kUntil12 || is_of_12); ++i)
      kind == Member::kSize ? append(static_cast<std::size_t>(value)) : append(value);
  }
  return bytes;
}

ErrorCode give_cuda_properties(const char* name, char* properties, int device, bool is_of_12) {
  return call(name, [&] {
    require_device(device);
    std::ranges::copy(cuda_properties(is_of_12), &result(properties));
  });
}

}  // namespace

KG_API cudaGetDeviceProperties(char* properties, int device) {
  return give_cuda_properties(__func__, properties, device, false);
}
KG_API cudaGetDeviceProperties_v2(char* properties, int device) {
  return give_cuda_properties(__func__, properties, device, true);
}

KG_API cudaDeviceGetAttribute(int* value, int attribute, int device) {
  return call(__func__, [&] {
    require_device(device);
    result(value) = cuda_attribute(attribute);
  });
}
KG_CUDA_NAME(cuDeviceGetAttribute, cudaDeviceGetAttribute);

}  // namespace kg::api
