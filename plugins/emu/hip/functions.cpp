// The attributes and the occupancy of kernels.
#include "emu/hip/modules.hpp"

namespace kg::hip {
namespace {

FunctionAttributes attributes_of(const void* function) {
  const LoadedKernel& loaded = find_kernel(function);
  const binary::AmdKernel& metadata = loaded.kernel->metadata;
  const int version = card().major * 10 + card().minor;
  return {.binaryVersion = version,
          .localSizeBytes = metadata.scratch_bytes,
          .maxDynamicSharedSizeBytes = loaded.most_dynamic_shared,
          .maxThreadsPerBlock = static_cast<int>(metadata.most_threads),
          .numRegs = static_cast<int>(metadata.vgprs),
          .ptxVersion = version,
          .sharedSizeBytes = metadata.lds_bytes};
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
    case BinaryVersion:
      return of.binaryVersion;
    case MaxDynamicSharedSizeBytes:
      return card().arch.lds_per_block - of.sharedSizeBytes;
    case ConstSizeBytes:
    case CacheModeCA:
    case PreferredSharedMemoryCarveout:
      return 0;
  }
  throw RuntimeError{ErrorCode::InvalidValue, "no such attribute"};
}

int blocks_per_processor(const void* function, int threads, std::size_t dynamic_shared) {
  const amdgcn::KernelDescriptor& kernel = find_kernel(function).kernel->descriptor;
  require(threads > 0, "a block has no threads");
  const std::uint32_t most_lds = card().arch.lds_per_block;
  if (threads > static_cast<int>(device::kMostBlockThreads) || dynamic_shared > most_lds - kernel.lds_bytes)
    return 0;
  return static_cast<int>(
      amdgcn::resident_blocks(card().arch, kernel, threads, kernel.lds_bytes + dynamic_shared));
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
    result(blocks) =
        blocks_per_processor(function, *threads, shared) * static_cast<int>(card().arch.processors);
  });
}

}  // namespace

KG_HIP_API hipFuncGetAttributes(FunctionAttributes* attributes, const void* function) {
  return call(__func__, [&] { result(attributes) = attributes_of(function); });
}

KG_HIP_API hipFuncGetAttribute(int* value, FunctionAttribute attribute, const void* function) {
  return call(__func__, [&] { result(value) = static_cast<int>(function_attribute(function, attribute)); });
}

// ROCm needs no opt-in to a large amount of shared memory, and holds no launch to this setting.
KG_HIP_API hipFuncSetAttribute(const void* function, FunctionAttribute attribute, int value) {
  return call(__func__, [&] {
    LoadedKernel& loaded = find_kernel(function);
    if (attribute == FunctionAttribute::MaxDynamicSharedSizeBytes) {
      require(static_cast<std::size_t>(value) <= function_attribute(function, attribute),
              "a block cannot have that much shared memory");
      loaded.most_dynamic_shared = value;
    }
    require(attribute != FunctionAttribute::PreferredSharedMemoryCarveout || (value >= -1 && value <= 100),
            "the carveout is no percentage");
  });
}

KG_HIP_API hipFuncSetCacheConfig(const void* function, int) {
  return call(__func__, [&] { find_kernel(function); });
}
KG_HIP_API hipFuncSetSharedMemConfig(const void* function, int) {
  return call(__func__, [&] { find_kernel(function); });
}

KG_HIP_API hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                        std::size_t shared) {
  return active_blocks(__func__, blocks, function, threads, shared);
}

KG_HIP_API hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* function,
                                             std::size_t shared, int limit) {
  return potential_block(__func__, blocks, threads, function, shared, limit);
}

// The flags of these concern a cache that AMD's cards do not have.
KG_HIP_ALIAS(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_HIP_ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
             hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_HIP_ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             hipOccupancyMaxActiveBlocksPerMultiprocessor);
KG_HIP_ALIAS(hipModuleOccupancyMaxPotentialBlockSize, hipOccupancyMaxPotentialBlockSize);
KG_HIP_ALIAS(hipModuleOccupancyMaxPotentialBlockSizeWithFlags, hipOccupancyMaxPotentialBlockSize);

}  // namespace kg::hip
