// The attributes and the occupancy of kernels.
#include "emu/api/commands.hpp"
#include "emu/api/modules.hpp"

namespace kg::api {
namespace {

FunctionAttributes attributes_of(const void* function) { return find_kernel(function).attributes(); }

std::size_t room_for_dynamic_shared(const void* function) {
  return card().shared_per_block - attributes_of(function).sharedSizeBytes;
}

std::size_t function_attribute(const void* function, FunctionAttribute attribute) {
  using enum FunctionAttribute;
  const FunctionAttributes of = attributes_of(function);
  switch (attribute) {
    case MaxThreadsPerBlock:
      return of.maxThreadsPerBlock;
    case SharedSizeBytes:
      return of.sharedSizeBytes;
    case LocalSizeBytes:
      return of.localSizeBytes;
    case NumRegs:
      return of.numRegs;
    case PtxVersion:
      return of.ptxVersion;
    case BinaryVersion:
      return of.binaryVersion;
    case MaxDynamicSharedSizeBytes:
      return card().vendor == Vendor::Amd ? room_for_dynamic_shared(function) : of.maxDynamicSharedSizeBytes;
    case ConstSizeBytes:
      return of.constSizeBytes;
    default:
      require(attribute >= CacheModeCA &&
                  attribute <= (card().vendor == Vendor::Amd ? PreferredSharedMemoryCarveout
                                                             : ClusterSchedulingPolicyPreference),
              "no such attribute");
      return 0;
  }
}

int blocks_per_processor(const void* function, int threads, std::size_t dynamic_shared) {
  const LoadedKernel& kernel = find_kernel(function);
  require(threads > 0, "a block has no threads");
  const bool fits = threads <= static_cast<int>(device::kMostBlockThreads) &&
                    dynamic_shared <= room_for_dynamic_shared(function);
  return fits ? kernel.blocks_per_processor(threads, dynamic_shared) : 0;
}

ErrorCode active_blocks(const char* name, int* blocks, const void* function, int threads,
                        std::size_t shared) {
  return call(name, [&] { result(blocks) = blocks_per_processor(function, threads, shared); });
}

/// The largest block that the kernel may have, and as many of them as fill the card.
ErrorCode potential_block(const char* name, int* blocks, int* threads, const void* function,
                          std::size_t shared, int limit) {
  return call(name, [&] {
    const int most = attributes_of(function).maxThreadsPerBlock;
    result(threads) = limit > 0 ? std::min(limit, most) : most;
    result(blocks) = blocks_per_processor(function, *threads, shared) * static_cast<int>(card().processors);
  });
}

}  // namespace

KG_API hipFuncGetAttributes(FunctionAttributes* attributes, const void* function) {
  return call(__func__, [&] { result(attributes) = attributes_of(function); });
}

KG_API hipFuncGetAttribute(int* value, FunctionAttribute attribute, const void* function) {
  return call(__func__, [&] { result(value) = static_cast<int>(function_attribute(function, attribute)); });
}

KG_API hipFuncSetAttribute(const void* function, FunctionAttribute attribute, int value) {
  return call(__func__, [&] {
    // A program may try a newer attribute first, and fall back on an older one only if that is refused.
    require(attribute >= FunctionAttribute::MaxThreadsPerBlock &&
                attribute <= FunctionAttribute::ClusterSchedulingPolicyPreference,
            "no such attribute");
    require(attribute != FunctionAttribute::MaxDynamicSharedSizeBytes ||
                static_cast<std::size_t>(value) <= room_for_dynamic_shared(function),
            "a block cannot have that much shared memory");
    require(attribute != FunctionAttribute::PreferredSharedMemoryCarveout || (value >= -1 && value <= 100),
            "the carveout is no percentage");
    find_kernel(function).set_attribute(attribute, value);
  });
}

KG_API hipFuncSetCacheConfig(const void* function, int) {
  return call(__func__, [&] { find_kernel(function); });
}
KG_API hipFuncSetSharedMemConfig(const void* function, int) {
  return call(__func__, [&] { find_kernel(function); });
}

KG_API hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                    std::size_t shared) {
  return active_blocks(__func__, blocks, function, threads, shared);
}

KG_API hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* function, std::size_t shared,
                                         int limit) {
  return potential_block(__func__, blocks, threads, function, shared, limit);
}

// The flags of these concern a cache, and so speed alone.
KG_ALIAS(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
         hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_ALIAS(hipModuleOccupancyMaxPotentialBlockSize, hipOccupancyMaxPotentialBlockSize);
KG_ALIAS(hipModuleOccupancyMaxPotentialBlockSizeWithFlags, hipOccupancyMaxPotentialBlockSize);

// CUDA.

struct CudaFunctionAttributes {
  std::size_t shared_bytes, constant_bytes, local_bytes;
  int most_threads, registers, ptx_version, binary_version, caches_in_l1, most_dynamic_shared, carveout;
  int of_clusters_and_reserved[22];
};

KG_API cudaFuncGetAttributes(CudaFunctionAttributes* attributes, const void* function) {
  return call(__func__, [&] {
    const FunctionAttributes of = attributes_of(function);
    result(attributes) = {of.sharedSizeBytes,
                          of.constSizeBytes,
                          of.localSizeBytes,
                          of.maxThreadsPerBlock,
                          of.numRegs,
                          of.ptxVersion,
                          of.binaryVersion,
                          0,
                          of.maxDynamicSharedSizeBytes,
                          of.preferredShmemCarveout};
  });
}

KG_API cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* function,
                                        std::size_t (*shared_for)(int), std::size_t shared, int limit) {
  return shared_for != nullptr ? refuse_call(__func__)
                               : potential_block(__func__, blocks, threads, function, shared, limit);
}

/// The runtime's settings lie as the driver's do, but for more bits in the size of shared memory.
KG_API cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                      const DriverLaunchSettings* settings) {
  return call(__func__, [&] {
    const auto& [grid, block, shared_bytes, stream, attributes, count] = given(settings);
    LaunchRequest request{};
    apply_launch_attributes(attributes, count, request);
    const auto [x, y, z] = request.cluster.value_or(Dim3{1, 1, 1});
    const int blocks =
        blocks_per_processor(function, static_cast<int>(block.x * block.y * block.z), shared_bytes);
    result(clusters) = static_cast<int>(blocks * card().processors / std::max(x * y * z, 1U));
  });
}

KG_API cudaFuncGetParamInfo(const void* function, std::size_t index, std::size_t* offset, std::size_t* size) {
  return call(__func__, [&] {
    const auto arguments = find_kernel(function).arguments();
    require(index < arguments.size(), "the kernel has no such parameter");
    result(offset) = arguments[index].first;
    if (size != nullptr) *size = arguments[index].second;
  });
}
KG_CUDA_NAME(cuFuncGetParamInfo, cudaFuncGetParamInfo);
KG_CUDA_NAME(cuKernelGetParamInfo, cudaFuncGetParamInfo);

KG_CUDA_NAME(cuFuncGetAttribute, hipFuncGetAttribute);
KG_CUDA_NAME(cuKernelGetAttribute, hipFuncGetAttribute);
KG_CUDA_NAME(cudaFuncSetAttribute, hipFuncSetAttribute);
KG_CUDA_NAME(cuFuncSetAttribute, hipFuncSetAttribute);
KG_CUDA_NAME(cudaKernelSetAttributeForDevice, hipFuncSetAttribute);
KG_CUDA_NAME(cudaFuncSetCacheConfig, hipFuncSetCacheConfig);
KG_CUDA_NAME(cuFuncSetCacheConfig, hipFuncSetCacheConfig);
KG_CUDA_NAME(cuKernelSetCacheConfig, hipFuncSetCacheConfig);
KG_CUDA_NAME(cudaFuncSetSharedMemConfig, hipFuncSetSharedMemConfig);
KG_CUDA_NAME(cuFuncSetSharedMemConfig, hipFuncSetSharedMemConfig);
KG_CUDA_NAME(cudaOccupancyMaxActiveBlocksPerMultiprocessor, hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_CUDA_NAME(cuOccupancyMaxActiveBlocksPerMultiprocessor, hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_CUDA_NAME(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_CUDA_NAME(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_CUDA_NAME(cuOccupancyMaxActiveClusters, cudaOccupancyMaxActiveClusters);

KG_API cuKernelSetAttribute(FunctionAttribute attribute, int value, const void* kernel) {
  return forward_call<hipFuncSetAttribute, kCalledAs_cuFuncSetAttribute>(kernel, attribute, value);
}

}  // namespace kg::api
