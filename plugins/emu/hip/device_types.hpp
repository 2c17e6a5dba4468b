// The structs and numbers by which HIP describes a device. Members have HIP's own names, and those that the
// emulator leaves at zero have none.
#pragma once

#include <cstddef>

namespace kg::api {

/// hipDeviceProp_t since ROCm 6.
struct DeviceProperties {
  char name[256];
  char uuid[16];
  char zero1[16];
  std::size_t totalGlobalMem;
  std::size_t sharedMemPerBlock;
  int regsPerBlock;
  int warpSize;
  std::size_t memPitch;
  int maxThreadsPerBlock;
  int maxThreadsDim[3];
  int maxGridSize[3];
  int clockRate;
  std::size_t totalConstMem;
  int major;
  int minor;
  std::size_t textureAlignment;
  std::size_t texturePitchAlignment;
  int deviceOverlap;
  int multiProcessorCount;
  char zero2[8];
  int canMapHostMemory;
  char zero3[172];
  int concurrentKernels;
  int ECCEnabled;
  int pciBusID;
  char zero4[12];
  int asyncEngineCount;
  int unifiedAddressing;
  int memoryClockRate;
  int memoryBusWidth;
  int l2CacheSize;
  int persistingL2CacheMaxSize;
  int maxThreadsPerMultiProcessor;
  int streamPrioritiesSupported;
  int globalL1CacheSupported;
  int localL1CacheSupported;
  std::size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor;
  int managedMemory;
  char zero5[8];
  int hostNativeAtomicSupported;
  char zero6[8];
  int concurrentManagedAccess;
  char zero7[4];
  int canUseHostPointerForRegisteredMem;
  int cooperativeLaunch;
  std::size_t sharedMemPerBlockOptin;
  char zero8[8];
  int maxBlocksPerMultiProcessor;
  char zero9[12];
  int hostRegisterSupported;
  char zero10[12];
  int memoryPoolsSupported;
  char zero11[412];
  char gcnArchName[256];
  std::size_t maxSharedMemoryPerMultiProcessor;
  int clockInstructionRate;
  unsigned arch;
  char zero12[40];
};

/// hipDeviceProp_t of ROCm 5.
struct OlderDeviceProperties {
  char name[256];
  std::size_t totalGlobalMem;
  std::size_t sharedMemPerBlock;
  int regsPerBlock;
  int warpSize;
  int maxThreadsPerBlock;
  int maxThreadsDim[3];
  int maxGridSize[3];
  int clockRate;
  int memoryClockRate;
  int memoryBusWidth;
  std::size_t totalConstMem;
  int major;
  int minor;
  int multiProcessorCount;
  int l2CacheSize;
  int maxThreadsPerMultiProcessor;
  char zero1[4];
  int clockInstructionRate;
  unsigned arch;
  int concurrentKernels;
  char zero2[4];
  int pciBusID;
  std::size_t maxSharedMemoryPerMultiProcessor;
  char zero3[4];
  int canMapHostMemory;
  char zero4[4];
  char gcnArchName[256];
  char zero5[4];
  int cooperativeLaunch;
  char zero6[52];
  std::size_t memPitch;
  std::size_t textureAlignment;
  std::size_t texturePitchAlignment;
  char zero7[4];
  int ECCEnabled;
  char zero8[28];
  int managedMemory;
  char zero9[4];
  int concurrentManagedAccess;
  char zero10[8];
};

/// The values of hipDeviceAttribute_t that are not 0 here, and the last of each of its two ranges.
enum class DeviceAttribute : int {
  EccEnabled = 0,
  AsyncEngineCount = 2,
  CanMapHostMemory = 3,
  CanUseHostPointerForRegisteredMem = 4,
  ClockRate = 5,
  ConcurrentKernels = 8,
  ConcurrentManagedAccess = 9,
  CooperativeLaunch = 10,
  DeviceOverlap = 12,
  GlobalL1CacheSupported = 14,
  HostNativeAtomicSupported = 15,
  L2CacheSize = 19,
  LocalL1CacheSupported = 20,
  ComputeCapabilityMajor = 23,
  ManagedMemory = 24,
  MaxBlocksPerMultiProcessor = 25,
  MaxBlockDimX = 26,
  MaxBlockDimY = 27,
  MaxBlockDimZ = 28,
  MaxGridDimX = 29,
  MaxGridDimY = 30,
  MaxGridDimZ = 31,
  MaxThreadsPerBlock = 56,
  MaxThreadsPerMultiProcessor = 57,
  MaxPitch = 58,
  MemoryBusWidth = 59,
  MemoryClockRate = 60,
  ComputeCapabilityMinor = 61,
  MultiprocessorCount = 63,
  PciBusId = 67,
  PersistingL2CacheMaxSize = 70,
  MaxRegistersPerBlock = 71,
  MaxRegistersPerMultiprocessor = 72,
  MaxSharedMemoryPerBlock = 74,
  SharedMemPerBlockOptin = 75,
  SharedMemPerMultiprocessor = 76,
  StreamPrioritiesSupported = 78,
  TextureAlignment = 81,
  TexturePitchAlignment = 82,
  TotalConstantMemory = 83,
  TotalGlobalMem = 84,
  UnifiedAddressing = 85,
  WarpSize = 87,
  MemoryPoolsSupported = 88,
  VirtualMemoryManagementSupported = 89,
  HostRegisterSupported = 90,
  HostNumaId = 92,
  ClockInstructionRate = 10000,
  MaxSharedMemoryPerMultiprocessor = 10002,
  PhysicalMultiProcessorCount = 10015,
  FineGrainSupport = 10016,
  WallClockRate = 10017,
  NumberOfXccs = 10018,
  MaxAvailableVgprsPerThread = 10019,
  PciChipId = 10020,
};

}  // namespace kg::api
