// What HIP says about the device.
#include <algorithm>
#include <climits>

#include "emu/api/api.hpp"
#include "emu/hip/card.hpp"
#include "emu/hip/device_types.hpp"

namespace kg::api {
namespace {

constexpr int kSimdsPerProcessor = 4, kPciBus = 1;
/// The bits of hipDeviceArch_t that ROCm sets: all its atomics, doubles, votes, shuffles, the system's fence
/// and grids of three dimensions.
constexpr unsigned kArchFeatures = 0x97FF;
/// That of s_memrealtime.
constexpr int kWallClockKilohertz = 100'000;

/// The members that both layouts have.
template <class Properties>
Properties common_properties() {
  const AmdCard& own = amd_card();
  const amdgcn::Arch& arch = own.arch;
  Properties of{};
  card().product_name().copy(of.name, sizeof of.name - 1);
  (std::string(arch.name) + own.target_features).copy(of.gcnArchName, sizeof of.gcnArchName - 1);
  of.major = own.major;
  of.minor = own.minor;
  of.arch = kArchFeatures;
  of.totalGlobalMem = own.memory_gib << 30;
  of.totalConstMem = of.memPitch = INT_MAX;
  of.sharedMemPerBlock = of.maxSharedMemoryPerMultiProcessor = arch.lds_per_block;
  of.warpSize = static_cast<int>(arch.wave_size);
  of.regsPerBlock = static_cast<int>(kSimdsPerProcessor * arch.registers_per_simd * arch.wave_size);
  of.multiProcessorCount = static_cast<int>(arch.processors);
  of.maxThreadsPerMultiProcessor =
      static_cast<int>(kSimdsPerProcessor * arch.waves_per_simd * arch.wave_size);
  of.maxThreadsPerBlock = device::kMostBlockThreads;
  std::ranges::fill(of.maxThreadsDim, device::kMostBlockThreads);
  std::ranges::copy(std::array{INT_MAX, 65536, 65536}, of.maxGridSize);
  of.clockRate = own.clock_mhz * 1000;
  of.clockInstructionRate = 1'000'000;
  of.memoryClockRate = own.memory_clock_mhz * 1000;
  of.memoryBusWidth = own.memory_bus_bits;
  of.l2CacheSize = own.l2_mib << 20;
  of.textureAlignment = of.texturePitchAlignment = 256;
  of.pciBusID = kPciBus;
  of.ECCEnabled = arch.is_cdna() ? 1 : 0;
  of.concurrentKernels = of.canMapHostMemory = of.cooperativeLaunch = 1;
  of.managedMemory = of.concurrentManagedAccess = 1;
  return of;
}

DeviceProperties device_properties() {
  auto of = common_properties<DeviceProperties>();
  card().device_name().copy(of.uuid, sizeof of.uuid);
  of.sharedMemPerBlockOptin = of.sharedMemPerMultiprocessor = of.sharedMemPerBlock;
  of.regsPerMultiprocessor = of.regsPerBlock;
  of.maxBlocksPerMultiProcessor = of.maxThreadsPerMultiProcessor / of.maxThreadsPerBlock;
  of.persistingL2CacheMaxSize = of.l2CacheSize;
  of.asyncEngineCount = 2;
  of.deviceOverlap = of.unifiedAddressing = of.streamPrioritiesSupported = 1;
  of.globalL1CacheSupported = of.localL1CacheSupported = of.hostNativeAtomicSupported = 1;
  of.canUseHostPointerForRegisteredMem = of.hostRegisterSupported = of.memoryPoolsSupported = 1;
  return of;
}

std::uint64_t attribute_value(DeviceAttribute attribute) {
  using enum DeviceAttribute;
  static const DeviceProperties of = device_properties();
  switch (attribute) {
    case EccEnabled:
      return of.ECCEnabled;
    case AsyncEngineCount:
      return of.asyncEngineCount;
    case ClockRate:
      return of.clockRate;
    case L2CacheSize:
    case PersistingL2CacheMaxSize:
      return of.l2CacheSize;
    case ComputeCapabilityMajor:
      return of.major;
    case ComputeCapabilityMinor:
      return of.minor;
    case MaxBlocksPerMultiProcessor:
      return of.maxBlocksPerMultiProcessor;
    case MaxBlockDimX:
    case MaxBlockDimY:
    case MaxBlockDimZ:
    case MaxThreadsPerBlock:
      return of.maxThreadsPerBlock;
    case MaxGridDimX:
      return of.maxGridSize[0];
    case MaxGridDimY:
    case MaxGridDimZ:
      return of.maxGridSize[1];
    case MaxThreadsPerMultiProcessor:
      return of.maxThreadsPerMultiProcessor;
    case MaxPitch:
      return of.memPitch;
    case MemoryBusWidth:
      return of.memoryBusWidth;
    case MemoryClockRate:
      return of.memoryClockRate;
    case MultiprocessorCount:
    case PhysicalMultiProcessorCount:
      return of.multiProcessorCount;
    case PciBusId:
      return of.pciBusID;
    case MaxRegistersPerBlock:
    case MaxRegistersPerMultiprocessor:
      return of.regsPerBlock;
    case MaxSharedMemoryPerBlock:
    case SharedMemPerBlockOptin:
    case SharedMemPerMultiprocessor:
    case MaxSharedMemoryPerMultiprocessor:
      return of.sharedMemPerBlock;
    case TextureAlignment:
    case TexturePitchAlignment:
      return of.textureAlignment;
    case TotalConstantMemory:
      return of.totalConstMem;
    case TotalGlobalMem:
      return of.totalGlobalMem;
    case WarpSize:
      return of.warpSize;
    case ClockInstructionRate:
      return of.clockInstructionRate;
    case WallClockRate:
      return kWallClockKilohertz;
    case NumberOfXccs:
      return amd_card().dies;
    case MaxAvailableVgprsPerThread:
      return amd_card().arch.is_cdna() ? 512 : 256;
    case CanMapHostMemory:
    case CanUseHostPointerForRegisteredMem:
    case ConcurrentKernels:
    case ConcurrentManagedAccess:
    case CooperativeLaunch:
    case DeviceOverlap:
    case FineGrainSupport:
    case GlobalL1CacheSupported:
    case HostNativeAtomicSupported:
    case HostRegisterSupported:
    case LocalL1CacheSupported:
    case ManagedMemory:
    case MemoryPoolsSupported:
    case StreamPrioritiesSupported:
    case UnifiedAddressing:
    case VirtualMemoryManagementSupported:
      return 1;
    default:
      require((attribute >= EccEnabled && attribute <= HostNumaId) ||
                  (attribute >= ClockInstructionRate && attribute <= PciChipId),
              "no such attribute");
      return 0;
  }
}

ErrorCode give_older_properties(const char* name, OlderDeviceProperties* properties, int device) {
  return call(name, [&] {
    require_device(device);
    result(properties) = common_properties<OlderDeviceProperties>();
  });
}

}  // namespace

KG_API hipGetDevicePropertiesR0600(DeviceProperties* properties, int device) {
  return call(__func__, [&] {
    require_device(device);
    result(properties) = device_properties();
  });
}

KG_API hipGetDevicePropertiesR0000(OlderDeviceProperties* properties, int device) {
  return give_older_properties(__func__, properties, device);
}

KG_API hipGetDeviceProperties(OlderDeviceProperties* properties, int device) {
  return give_older_properties(__func__, properties, device);
}

KG_API hipDeviceGetAttribute(int* value, DeviceAttribute attribute, int device) {
  return call(__func__, [&] {
    require_device(device);
    result(value) = static_cast<int>(std::min<std::uint64_t>(attribute_value(attribute), INT_MAX));
  });
}

}  // namespace kg::api
