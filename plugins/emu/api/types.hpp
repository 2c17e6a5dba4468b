// The structs and numbers of HIP's C API that the emulator uses, so that it builds with no SDK installed.
// CUDA's are the same, unless a file has its own for them. Members have HIP's own names.
// tests/emu/runtime/hip_layouts.cpp holds them all against ROCm's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kg::api {

struct Dim3 {
  std::uint32_t x, y, z;
};

enum class CopyKind : int {
  HostToHost,
  HostToDevice,
  DeviceToHost,
  DeviceToDevice,
  Default,
  DeviceToDeviceNoCU = 1024
};
enum class MemoryType : int { Unregistered, Host, Device, Managed, Array = 10, Unified };
enum class CaptureStatus : int { None, Active, Invalidated };
enum class Limit : int { StackSize, PrintfFifoSize, MallocHeapSize };
enum class LocationType : int { Invalid, Device, Host };

enum class FunctionAttribute : int {
  MaxThreadsPerBlock,
  SharedSizeBytes,
  ConstSizeBytes,
  LocalSizeBytes,
  NumRegs,
  PtxVersion,
  BinaryVersion,
  CacheModeCA,
  MaxDynamicSharedSizeBytes,
  PreferredSharedMemoryCarveout,
  // The rest are CUDA's alone.
  ClusterDimMustBeSet,
  RequiredClusterWidth,
  RequiredClusterHeight,
  RequiredClusterDepth,
  NonPortableClusterSizeAllowed,
  ClusterSchedulingPolicyPreference
};

enum class PointerAttribute : int {
  Context = 1,
  MemoryType,
  DevicePointer,
  HostPointer,
  SyncMemops = 6,
  BufferId,
  IsManaged,
  DeviceOrdinal,
  RangeStartAddr = 11,
  RangeSize,
  Mapped
};

enum class PoolAttribute : int {
  ReuseFollowEventDependencies = 1,
  ReuseAllowOpportunistic,
  ReuseAllowInternalDependencies,
  ReleaseThreshold,
  ReservedMemCurrent,
  ReservedMemHigh,
  UsedMemCurrent,
  UsedMemHigh
};

inline constexpr unsigned kStreamNonBlocking = 1, kEventDisableTiming = 2, kEventRecordExternal = 1;
inline constexpr unsigned kMallocFineGrained = 1, kMallocSignalMemory = 2, kMallocUncached = 3;
inline constexpr int kLaunchAttributeCooperative = 2, kInvalidDevice = -2;
inline constexpr std::uintptr_t kLaunchBufferPointer = 1, kLaunchBufferSize = 2, kLaunchEnd = 3;

struct PitchedPointer {
  void* ptr;
  std::size_t pitch, xsize, ysize;
};

struct Extent {
  std::size_t width, height, depth;
};

struct Position {
  std::size_t x, y, z;
};

struct Copy3D {
  void* srcArray;
  Position srcPos;
  PitchedPointer srcPtr;
  void* dstArray;
  Position dstPos;
  PitchedPointer dstPtr;
  Extent extent;
  CopyKind kind;
};

struct DriverCopy2D {
  struct Side {
    std::size_t XInBytes, Y;
    MemoryType Type;
    void *Host, *Device, *Array;
    std::size_t Pitch;
  } src, dst;
  std::size_t WidthInBytes, Height;
};

struct DriverCopy3D {
  struct Side {
    std::size_t XInBytes, Y, Z, LOD;
    MemoryType Type;
    void *Host, *Device, *Array;
    std::size_t Pitch, Height;
  } src, dst;
  std::size_t WidthInBytes, Height, Depth;
};

struct FillParameters {
  void* dst;
  unsigned elementSize;
  std::size_t height, pitch;
  unsigned value;
  std::size_t width;
};

struct PointerAttributes {
  MemoryType type;
  int device;
  void *devicePointer, *hostPointer;
  int isManaged;
  unsigned allocationFlags;
};

struct Location {
  LocationType type;
  int id;
};

struct AccessDescription {
  Location location;
  int flags;
};

struct AllocationProperties {
  int type, requestedHandleType;
  Location location;
  void* win32HandleMetaData;
  unsigned char allocFlags[4];
};

struct PoolProperties {
  int allocType, handleTypes;
  Location location;
  void* win32SecurityAttributes;
  std::size_t maxSize;
  unsigned char reserved[56];
};

struct FunctionAttributes {
  int binaryVersion, cacheModeCA;
  std::size_t constSizeBytes, localSizeBytes;
  int maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, preferredShmemCarveout, ptxVersion;
  std::size_t sharedSizeBytes;
};

struct LaunchAttribute {
  int id;
  alignas(8) int val[16];
};

struct LaunchSettings {
  Dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  void* stream;
  LaunchAttribute* attrs;
  unsigned numAttrs;
};

struct DriverLaunchSettings {
  Dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void* hStream;
  LaunchAttribute* attrs;
  unsigned numAttrs;
};

struct KernelNodeParameters {
  Dim3 blockDim;
  void** extra;
  const void* func;
  Dim3 gridDim;
  void** kernelParams;
  unsigned sharedMemBytes;
};

struct HostNodeParameters {
  void (*fn)(void*);
  void* userData;
};

struct AllocationNodeParameters {
  PoolProperties poolProps;
  const AccessDescription* accessDescs;
  std::size_t accessDescCount, bytesize;
  void* dptr;
};

struct InstantiateParameters {
  void* errNode_out;
  unsigned long long flags;
  int result_out;
  void* uploadStream;
};

struct ChannelFormat {
  int x, y, z, w, f;
};

/// What the compiler passes to __hipRegisterFatBinary.
struct FatBinaryWrapper {
  std::uint32_t magic, version;
  const void* binary;
};

}  // namespace kg::api
