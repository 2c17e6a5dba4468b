#include "build/vendor_names.hpp"

#include <cctype>
#include <span>

namespace kg::build {
namespace {

/// Where several CUDA names have one HIP name, the first is the way back.
struct Pair {
  std::string_view cuda, hip;
};

constexpr Pair kIrregular[] = {
    {"cudaDeviceProp", "hipDeviceProp_t"},
    {"cudaDeviceAttr", "hipDeviceAttribute_t"},
    {"cudaError_t", "hipError_t"},
    {"cudaError", "hipError_t"},
    {"cudaDataType", "hipDataType"},
    {"cudaDataType_t", "hipDataType"},
    {"cudaFuncCache", "hipFuncCache_t"},
    {"cudaLimit", "hipLimit_t"},
    {"cudaPointerAttributes", "hipPointerAttribute_t"},
    {"cudaFreeHost", "hipHostFree"},
    {"cudaMallocHost", "hipHostMalloc"},
    {"cudaHostAlloc", "hipHostMalloc"},
    {"cudaHostAllocDefault", "hipHostMallocDefault"},
    {"cudaHostAllocMapped", "hipHostMallocMapped"},
    {"cudaHostAllocPortable", "hipHostMallocPortable"},
    {"cudaDeviceSynchronize", "hipDeviceSynchronize"},
    {"cudaThreadSynchronize", "hipDeviceSynchronize"},
    {"cudaDevAttrGlobalMemoryBusWidth", "hipDeviceAttributeMemoryBusWidth"},
    {"cudaDevAttrMaxSharedMemoryPerBlockOptin", "hipDeviceAttributeSharedMemPerBlockOptin"},
    {"cudaDevAttrMultiProcessorCount", "hipDeviceAttributeMultiprocessorCount"},
    {"cudaErrorCudartUnloading", "hipErrorDeinitialized"},
    {"cudaErrorInitializationError", "hipErrorNotInitialized"},
    {"cudaErrorLaunchTimeout", "hipErrorLaunchTimeOut"},
    {"cudaErrorMemoryAllocation", "hipErrorOutOfMemory"},
    {"cudaErrorNoKernelImageForDevice", "hipErrorNoBinaryForGpu"},
    {"__nv_bfloat16", "__hip_bfloat16"},
    {"__nv_bfloat162", "__hip_bfloat162"},
    {"nv_bfloat16", "__hip_bfloat16"},
    {"nv_bfloat162", "__hip_bfloat162"},
    {"__nv_bfloat16", "hip_bfloat16"},
    {"CUBLAS_STATUS_LICENSE_ERROR", "HIPBLAS_STATUS_UNKNOWN"},
    {"__CUDA_RUNTIME_H__", "HIP_INCLUDE_HIP_HIP_RUNTIME_H"},
    {"__CUDA_RUNTIME_API_H__", "HIP_INCLUDE_HIP_HIP_RUNTIME_API_H"},
    {"__DRIVER_TYPES_H__", "HIP_INCLUDE_HIP_DRIVER_TYPES_H"},
    {"cub", "hipcub"},
    {"curand", "hiprand"},
    {"curand4", "hiprand4"},
    {"CUstream_st", "ihipStream_t"},
    // The driver's types, which headers name far more often than files call the driver.
    {"CUresult", "hipError_t"},
    {"cudaStream_t", "hipStream_t"},
    {"CUstream", "hipStream_t"},
    {"cudaEvent_t", "hipEvent_t"},
    {"CUevent", "hipEvent_t"},
    {"cudaSuccess", "hipSuccess"},
    {"CUDA_SUCCESS", "hipSuccess"},
    {"cudaKernelNodeParams", "hipKernelNodeParams"},
    {"CUDA_KERNEL_NODE_PARAMS", "hipKernelNodeParams"},
    {"CUcontext", "hipCtx_t"},
    {"CUdevice", "hipDevice_t"},
    {"CUdeviceptr", "hipDeviceptr_t"},
    {"CUfunction", "hipFunction_t"},
    {"CUmodule", "hipModule_t"},
};

/// These count only before a capital letter, as in cudaMalloc, so that the user's own cuda_check stays.
constexpr Pair kWordPrefixes[] = {
    {"cudaDevAttr", "hipDeviceAttribute"}, {"cuda", "hip"}, {"cublas", "hipblas"}, {"curand", "hiprand"}};

constexpr Pair kPrefixes[] = {{"__nv_bfloat16", "__hip_bfloat16"},
                              {"__nv_fp8", "__hip_fp8"},
                              {"__nv_cvt_", "__hip_cvt_"},
                              {"__NV_E", "__HIP_E"},
                              {"__NV_SAT", "__HIP_SAT"},
                              {"__NV_NOSAT", "__HIP_NOSAT"},
                              {"CUBLAS_", "HIPBLAS_"},
                              {"CUDA_R_", "HIP_R_"},
                              {"CUDART_INF", "HIP_INF"},
                              {"CUDART_NAN", "HIP_NAN"},
                              {"CUDART_PI", "HIP_PI"},
                              {"CUDART_L", "HIP_L"},
                              {"CUDART_SQRT", "HIP_SQRT"},
                              {"curand_", "hiprand_"}};

constexpr Pair kHeaders[] = {
    {"cuda_runtime.h", "hip/hip_runtime.h"},
    {"cuda.h", "hip/hip_runtime.h"},
    {"device_launch_parameters.h", "hip/hip_runtime.h"},
    {"cuda_runtime_api.h", "hip/hip_runtime_api.h"},
    {"cuda_profiler_api.h", "hip/hip_runtime_api.h"},
    {"cuda_fp16.h", "hip/hip_fp16.h"},
    {"cuda_fp16.hpp", "hip/hip_fp16.h"},
    {"cuda_bf16.h", "hip/hip_bf16.h"},
    {"cuda_bf16.hpp", "hip/hip_bf16.h"},
    {"cuda_bf16.h", "hip/hip_bfloat16.h"},
    {"cuda_fp8.h", "hip/hip_fp8.h"},
    {"cuComplex.h", "hip/hip_complex.h"},
    {"cooperative_groups.h", "hip/hip_cooperative_groups.h"},
    {"cooperative_groups/reduce.h", "hip/hip_cooperative_groups.h"},
    {"vector_types.h", "hip/hip_vector_types.h"},
    {"driver_types.h", "hip/driver_types.h"},
    {"device_functions.h", "hip/device_functions.h"},
    {"library_types.h", "hip/library_types.h"},
    {"math_constants.h", "hip/hip_math_constants.h"},
    {"cublas_v2.h", "hipblas/hipblas.h"},
    {"cublas.h", "hipblas/hipblas.h"},
    {"cublasLt.h", "hipblaslt/hipblaslt.h"},
    {"nvtx3/nvToolsExt.h", "kernelgate/port/no_nvtx.hpp"},
    {"nvtx3/nvToolsExtCudaRt.h", "kernelgate/port/no_nvtx.hpp"},
    {"nvToolsExt.h", "kernelgate/port/no_nvtx.hpp"},
    {"curand.h", "hiprand/hiprand.h"},
    {"curand_kernel.h", "hiprand/hiprand_kernel.h"},
};

using Side = std::string_view Pair::*;

std::string exact(std::span<const Pair> pairs, std::string_view name, Side from, Side to) {
  for (const Pair& pair : pairs) {
    if (pair.*from == name) return std::string(pair.*to);
  }
  return {};
}

std::string respell(std::string_view name, Side from, Side to) {
  if (std::string irregular = exact(kIrregular, name, from, to); !irregular.empty()) return irregular;
  const auto swapped = [&](const Pair& pair) {
    return std::string(pair.*to).append(name.substr((pair.*from).size()));
  };
  for (const Pair& pair : kWordPrefixes) {
    const std::size_t length = (pair.*from).size();
    if (name.size() > length && name.starts_with(pair.*from) &&
        std::isupper(static_cast<unsigned char>(name[length])) != 0) {
      return swapped(pair);
    }
  }
  for (const Pair& pair : kPrefixes) {
    if (name.starts_with(pair.*from)) return swapped(pair);
  }
  return {};
}

}  // namespace

std::string hip_name(std::string_view cuda) { return respell(cuda, &Pair::cuda, &Pair::hip); }

std::string cuda_name(std::string_view hip) {
  // CUDA's headers still use these names, for functions that its GPUs no longer have.
  for (const std::string_view maskless :
       {"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all"}) {
    if (hip == maskless) return "kg" + std::string(hip.substr(1));
  }
  // CUDA has nothing like these, so kernelgate/port/to_nvidia.hpp defines them as they are.
  const bool own = hip == "hipLaunchKernelGGL" || hip.ends_with("Idx_x") || hip.ends_with("Idx_y") ||
                   hip.ends_with("Idx_z") || hip.ends_with("Dim_x") || hip.ends_with("Dim_y") ||
                   hip.ends_with("Dim_z");
  return own ? "" : respell(hip, &Pair::hip, &Pair::cuda);
}

std::string simulated_header(std::string_view name) {
  if (name.starts_with("cub/")) return "cub/cub.cuh";
  if (name.starts_with("hipcub/")) return "hipcub/hipcub.hpp";
  if (name.starts_with("thrust/")) return "kernelgate/sim/thrust.hpp";
  const std::string ported = hip_header(name);
  return ported.starts_with("kernelgate/") ? ported : "";
}

std::string hip_header(std::string_view cuda) {
  if (cuda.starts_with("cuda/std/") || cuda == "cuda/atomic" || cuda == "cuda/functional" ||
      cuda == "cuda/cmath")
    return "kernelgate/port/cuda_std.hpp";
  return cuda.starts_with("cub/") ? "hipcub/hipcub.hpp" : exact(kHeaders, cuda, &Pair::cuda, &Pair::hip);
}

std::string cuda_header(std::string_view hip) {
  return hip.starts_with("hipcub/") ? "cub/cub.cuh" : exact(kHeaders, hip, &Pair::hip, &Pair::cuda);
}

}  // namespace kg::build
