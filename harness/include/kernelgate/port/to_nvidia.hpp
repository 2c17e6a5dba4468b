// What HIP source needs, beyond new names, to compile with nvcc. A wave is 32 lanes there.
#pragma once

#include <cuda_runtime.h>

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__)

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

// The translation's names for HIP's calls without a mask. They name every lane, as they do on HIP's own
// NVIDIA platform.
#define kg_shfl(...) __shfl_sync(~0U, __VA_ARGS__)
#define kg_shfl_up(...) __shfl_up_sync(~0U, __VA_ARGS__)
#define kg_shfl_down(...) __shfl_down_sync(~0U, __VA_ARGS__)
#define kg_shfl_xor(...) __shfl_xor_sync(~0U, __VA_ARGS__)
#define kg_ballot(...) static_cast<unsigned long long>(__ballot_sync(~0U, __VA_ARGS__))
#define kg_any(...) __any_sync(~0U, __VA_ARGS__)
#define kg_all(...) __all_sync(~0U, __VA_ARGS__)

__device__ inline unsigned __lane_id() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
}
