// Compiles only if the emulator's own declarations of HIP's types agree with ROCm's headers.
#include <hip/hip_runtime_api.h>
// The comment keeps this header after the one that it needs.
#include <hip/hip_deprecated.h>

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include "emu/api/types.hpp"
#include "emu/hip/device_types.hpp"
#include "emu/runtime/graphs.hpp"
#include "emu/runtime/virtual_memory.hpp"

using namespace kg::api;
using kg::device::CaptureMode;
using kg::device::ErrorCode;
using kg::runtime::MappingAccess;
using kg::runtime::NodeType;
using kg::runtime::UpdateResult;

#define FOR_EACH(test, pair, ...) \
  BOOST_PP_SEQ_FOR_EACH(test, pair, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) static_assert(true)
#define OWN(own, rocms) own
#define ROCMS(own, rocms) rocms

#define SAME_NUMBER(own, rocms) static_assert(static_cast<long>(own) == static_cast<long>(rocms))
#define SAME_MEMBER(own, member, rocms, rocms_member)                     \
  static_assert(offsetof(own, member) == offsetof(rocms, rocms_member) && \
                sizeof(own{}.member) == sizeof(rocms{}.rocms_member))
#define MEMBER_OF(unused, pair, member) SAME_MEMBER(OWN pair, member, ROCMS pair, member);
#define VALUE_OF(unused, pair, name) SAME_NUMBER(OWN pair::name, BOOST_PP_CAT(ROCMS pair, name));
#define SAME_STRUCT(own, rocms, ...)           \
  static_assert(sizeof(own) == sizeof(rocms)); \
  FOR_EACH(MEMBER_OF, (own, rocms), __VA_ARGS__)
/// ROCm's name of each value is `prefix` and then ours.
#define SAME_ENUM(own, prefix, ...) FOR_EACH(VALUE_OF, (own, prefix), __VA_ARGS__)

SAME_STRUCT(Dim3, dim3, x, y, z);
SAME_STRUCT(PitchedPointer, hipPitchedPtr, ptr, pitch, xsize, ysize);
SAME_STRUCT(Extent, hipExtent, width, height, depth);
SAME_STRUCT(Position, hipPos, x, y, z);
SAME_STRUCT(Copy3D, hipMemcpy3DParms, srcArray, srcPos, srcPtr, dstArray, dstPos, dstPtr, extent, kind);
SAME_STRUCT(FillParameters, hipMemsetParams, dst, elementSize, height, pitch, value, width);
SAME_STRUCT(PointerAttributes, hipPointerAttribute_t, type, device, devicePointer, hostPointer, isManaged,
            allocationFlags);
SAME_STRUCT(Location, hipMemLocation, type, id);
SAME_STRUCT(AccessDescription, hipMemAccessDesc, location, flags);
SAME_STRUCT(AllocationProperties, hipMemAllocationProp, type, requestedHandleType, location,
            win32HandleMetaData, allocFlags);
SAME_STRUCT(PoolProperties, hipMemPoolProps, allocType, handleTypes, location, win32SecurityAttributes,
            maxSize, reserved);
SAME_STRUCT(FunctionAttributes, hipFuncAttributes, binaryVersion, cacheModeCA, constSizeBytes, localSizeBytes,
            maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, preferredShmemCarveout, ptxVersion,
            sharedSizeBytes);
SAME_STRUCT(KernelNodeParameters, hipKernelNodeParams, blockDim, extra, func, gridDim, kernelParams,
            sharedMemBytes);
SAME_STRUCT(HostNodeParameters, hipHostNodeParams, fn, userData);
SAME_STRUCT(AllocationNodeParameters, hipMemAllocNodeParams, poolProps, accessDescs, accessDescCount,
            bytesize, dptr);
SAME_STRUCT(InstantiateParameters, hipGraphInstantiateParams, errNode_out, flags, result_out, uploadStream);
SAME_STRUCT(ChannelFormat, hipChannelFormatDesc, x, y, z, w, f);
SAME_STRUCT(DeviceProperties, hipDeviceProp_tR0600, name, uuid, totalGlobalMem, sharedMemPerBlock,
            regsPerBlock, warpSize, memPitch, maxThreadsPerBlock, maxThreadsDim, maxGridSize, clockRate,
            totalConstMem, major, minor, textureAlignment, texturePitchAlignment, deviceOverlap,
            multiProcessorCount, canMapHostMemory, concurrentKernels, ECCEnabled, pciBusID, asyncEngineCount,
            unifiedAddressing, memoryClockRate, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize,
            maxThreadsPerMultiProcessor, streamPrioritiesSupported, globalL1CacheSupported,
            localL1CacheSupported, sharedMemPerMultiprocessor, regsPerMultiprocessor, managedMemory,
            hostNativeAtomicSupported, concurrentManagedAccess, canUseHostPointerForRegisteredMem,
            cooperativeLaunch, sharedMemPerBlockOptin, maxBlocksPerMultiProcessor, hostRegisterSupported,
            memoryPoolsSupported, gcnArchName, maxSharedMemoryPerMultiProcessor, clockInstructionRate, arch);
SAME_STRUCT(OlderDeviceProperties, hipDeviceProp_tR0000, name, totalGlobalMem, sharedMemPerBlock,
            regsPerBlock, warpSize, maxThreadsPerBlock, maxThreadsDim, maxGridSize, clockRate,
            memoryClockRate, memoryBusWidth, totalConstMem, major, minor, multiProcessorCount, l2CacheSize,
            maxThreadsPerMultiProcessor, clockInstructionRate, arch, concurrentKernels, pciBusID,
            maxSharedMemoryPerMultiProcessor, canMapHostMemory, gcnArchName, cooperativeLaunch, memPitch,
            textureAlignment, texturePitchAlignment, ECCEnabled, managedMemory, concurrentManagedAccess);

SAME_STRUCT(DriverCopy2D, hip_Memcpy2D, WidthInBytes, Height);
SAME_MEMBER(DriverCopy2D, dst.Type, hip_Memcpy2D, dstMemoryType);
SAME_MEMBER(DriverCopy2D, dst.XInBytes, hip_Memcpy2D, dstXInBytes);
SAME_MEMBER(DriverCopy2D, dst.Y, hip_Memcpy2D, dstY);
SAME_MEMBER(DriverCopy2D, dst.Host, hip_Memcpy2D, dstHost);
SAME_MEMBER(DriverCopy2D, dst.Device, hip_Memcpy2D, dstDevice);
SAME_MEMBER(DriverCopy2D, dst.Array, hip_Memcpy2D, dstArray);
SAME_MEMBER(DriverCopy2D, dst.Pitch, hip_Memcpy2D, dstPitch);
SAME_STRUCT(DriverCopy3D, HIP_MEMCPY3D, WidthInBytes, Height, Depth);
SAME_MEMBER(DriverCopy3D, dst.Type, HIP_MEMCPY3D, dstMemoryType);
SAME_MEMBER(DriverCopy3D, dst.XInBytes, HIP_MEMCPY3D, dstXInBytes);
SAME_MEMBER(DriverCopy3D, dst.Y, HIP_MEMCPY3D, dstY);
SAME_MEMBER(DriverCopy3D, dst.Z, HIP_MEMCPY3D, dstZ);
SAME_MEMBER(DriverCopy3D, dst.Host, HIP_MEMCPY3D, dstHost);
SAME_MEMBER(DriverCopy3D, dst.Device, HIP_MEMCPY3D, dstDevice);
SAME_MEMBER(DriverCopy3D, dst.Array, HIP_MEMCPY3D, dstArray);
SAME_MEMBER(DriverCopy3D, dst.Pitch, HIP_MEMCPY3D, dstPitch);
SAME_MEMBER(DriverCopy3D, dst.Height, HIP_MEMCPY3D, dstHeight);

SAME_ENUM(DeviceAttribute, hipDeviceAttribute, EccEnabled, AsyncEngineCount, CanMapHostMemory,
          CanUseHostPointerForRegisteredMem, ClockRate, ConcurrentKernels, ConcurrentManagedAccess,
          CooperativeLaunch, DeviceOverlap, GlobalL1CacheSupported, HostNativeAtomicSupported, L2CacheSize,
          LocalL1CacheSupported, ComputeCapabilityMajor, ManagedMemory, MaxBlocksPerMultiProcessor,
          MaxBlockDimX, MaxBlockDimY, MaxBlockDimZ, MaxGridDimX, MaxGridDimY, MaxGridDimZ, MaxThreadsPerBlock,
          MaxThreadsPerMultiProcessor, MaxPitch, MemoryBusWidth, MemoryClockRate, ComputeCapabilityMinor,
          MultiprocessorCount, PciBusId, PersistingL2CacheMaxSize, MaxRegistersPerBlock,
          MaxRegistersPerMultiprocessor, MaxSharedMemoryPerBlock, SharedMemPerBlockOptin,
          SharedMemPerMultiprocessor, StreamPrioritiesSupported, TextureAlignment, TexturePitchAlignment,
          TotalConstantMemory, TotalGlobalMem, UnifiedAddressing, WarpSize, MemoryPoolsSupported,
          VirtualMemoryManagementSupported, HostRegisterSupported, ClockInstructionRate,
          MaxSharedMemoryPerMultiprocessor, PhysicalMultiProcessorCount, FineGrainSupport, WallClockRate);
SAME_ENUM(CopyKind, hipMemcpy, HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default,
          DeviceToDeviceNoCU);
SAME_ENUM(MemoryType, hipMemoryType, Unregistered, Host, Device, Managed, Array, Unified);
SAME_ENUM(CaptureStatus, hipStreamCaptureStatus, None, Active, Invalidated);
SAME_ENUM(Limit, hipLimit, StackSize, PrintfFifoSize, MallocHeapSize);
SAME_ENUM(LocationType, hipMemLocationType, Device);
SAME_ENUM(PoolAttribute, hipMemPool, ReuseFollowEventDependencies, ReuseAllowOpportunistic,
          ReuseAllowInternalDependencies);
SAME_ENUM(PoolAttribute, hipMemPoolAttr, ReleaseThreshold, ReservedMemCurrent, ReservedMemHigh,
          UsedMemCurrent, UsedMemHigh);
SAME_NUMBER(FunctionAttribute::MaxThreadsPerBlock, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME_NUMBER(FunctionAttribute::SharedSizeBytes, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME_NUMBER(FunctionAttribute::ConstSizeBytes, HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
SAME_NUMBER(FunctionAttribute::LocalSizeBytes, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
SAME_NUMBER(FunctionAttribute::NumRegs, HIP_FUNC_ATTRIBUTE_NUM_REGS);
SAME_NUMBER(FunctionAttribute::PtxVersion, HIP_FUNC_ATTRIBUTE_PTX_VERSION);
SAME_NUMBER(FunctionAttribute::BinaryVersion, HIP_FUNC_ATTRIBUTE_BINARY_VERSION);
SAME_NUMBER(FunctionAttribute::CacheModeCA, HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA);
SAME_NUMBER(FunctionAttribute::MaxDynamicSharedSizeBytes, HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME_NUMBER(FunctionAttribute::PreferredSharedMemoryCarveout,
            HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
SAME_NUMBER(PointerAttribute::Context, HIP_POINTER_ATTRIBUTE_CONTEXT);
SAME_NUMBER(PointerAttribute::MemoryType, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME_NUMBER(PointerAttribute::DevicePointer, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER);
SAME_NUMBER(PointerAttribute::HostPointer, HIP_POINTER_ATTRIBUTE_HOST_POINTER);
SAME_NUMBER(PointerAttribute::SyncMemops, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS);
SAME_NUMBER(PointerAttribute::BufferId, HIP_POINTER_ATTRIBUTE_BUFFER_ID);
SAME_NUMBER(PointerAttribute::IsManaged, HIP_POINTER_ATTRIBUTE_IS_MANAGED);
SAME_NUMBER(PointerAttribute::DeviceOrdinal, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME_NUMBER(PointerAttribute::RangeStartAddr, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR);
SAME_NUMBER(PointerAttribute::RangeSize, HIP_POINTER_ATTRIBUTE_RANGE_SIZE);
SAME_NUMBER(PointerAttribute::Mapped, HIP_POINTER_ATTRIBUTE_MAPPED);
SAME_NUMBER(FunctionAttribute::MaxDynamicSharedSizeBytes, hipFuncAttributeMaxDynamicSharedMemorySize);
SAME_NUMBER(FunctionAttribute::PreferredSharedMemoryCarveout, hipFuncAttributePreferredSharedMemoryCarveout);
SAME_ENUM(CaptureMode, hipStreamCaptureMode, Global, ThreadLocal, Relaxed);
SAME_ENUM(MappingAccess, hipMemAccessFlagsProt, None, Read, ReadWrite);
SAME_ENUM(UpdateResult, hipGraphExecUpdateError, TopologyChanged, NodeTypeChanged);
SAME_ENUM(NodeType, hipGraphNodeType, Kernel, Host, Empty, WaitEvent);
SAME_NUMBER(NodeType::Copy, hipGraphNodeTypeMemcpy);
SAME_NUMBER(NodeType::Fill, hipGraphNodeTypeMemset);
SAME_NUMBER(NodeType::Child, hipGraphNodeTypeGraph);
SAME_NUMBER(NodeType::RecordEvent, hipGraphNodeTypeEventRecord);
SAME_NUMBER(NodeType::Allocate, hipGraphNodeTypeMemAlloc);
SAME_NUMBER(NodeType::Free, hipGraphNodeTypeMemFree);
SAME_NUMBER(kStreamNonBlocking, hipStreamNonBlocking);
SAME_NUMBER(kEventDisableTiming, hipEventDisableTiming);
SAME_NUMBER(kEventRecordExternal, hipEventRecordExternal);
SAME_NUMBER(kMallocFineGrained, hipDeviceMallocFinegrained);
SAME_NUMBER(kMallocSignalMemory, hipMallocSignalMemory);
SAME_NUMBER(kMallocUncached, hipDeviceMallocUncached);
SAME_NUMBER(kInvalidDevice, hipInvalidDeviceId);

SAME_ENUM(ErrorCode, hipError, InvalidValue, InvalidConfiguration, InvalidSymbol, MissingConfiguration,
          NoDevice, InvalidDevice, InvalidImage, InvalidContext, UnsupportedLimit, FileNotFound,
          InvalidHandle, IllegalState, NotFound, IllegalAddress, CooperativeLaunchTooLarge, NotSupported);
SAME_ENUM(ErrorCode, hipErrorStream, CaptureUnsupported, CaptureInvalidated, CaptureUnmatched,
          CaptureUnjoined, CaptureImplicit, CaptureWrongThread);
SAME_ENUM(ErrorCode, hipErrorHostMemory, AlreadyRegistered, NotRegistered);
SAME_NUMBER(ErrorCode::NoMemory, hipErrorOutOfMemory);
SAME_NUMBER(ErrorCode::InvalidPitch, hipErrorInvalidPitchValue);
SAME_NUMBER(ErrorCode::InvalidCopyDirection, hipErrorInvalidMemcpyDirection);
SAME_NUMBER(ErrorCode::InvalidFunction, hipErrorInvalidDeviceFunction);
SAME_NUMBER(ErrorCode::NoCodeForArch, hipErrorNoBinaryForGpu);
SAME_NUMBER(ErrorCode::LaunchTimeout, hipErrorLaunchTimeOut);
SAME_NUMBER(ErrorCode::Faulted, hipErrorLaunchFailure);
SAME_NUMBER(ErrorCode::GraphUpdateFailure, hipErrorGraphExecUpdateFailure);

#if HIP_VERSION >= 70200000
SAME_STRUCT(LaunchAttribute, hipLaunchAttribute, id, val);
SAME_STRUCT(LaunchSettings, hipLaunchConfig_t, gridDim, blockDim, dynamicSmemBytes, stream, attrs, numAttrs);
SAME_STRUCT(DriverLaunchSettings, HIP_LAUNCH_CONFIG, sharedMemBytes, hStream, attrs, numAttrs);
SAME_NUMBER(kLaunchAttributeCooperative, hipLaunchAttributeCooperative);
SAME_ENUM(LocationType, hipMemLocationType, Host);
SAME_ENUM(DeviceAttribute, hipDeviceAttribute, HostNumaId, NumberOfXccs, MaxAvailableVgprsPerThread,
          PciChipId);
#endif
