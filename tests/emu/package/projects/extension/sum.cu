#include <cuda_runtime.h>

// A block of 64 threads sums a row of 64.
__global__ void sum_rows(const float* x, float* sums, bool assumes_32_lanes) {
  __shared__ float parts[64];
  parts[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];  // The read of x.
  __syncthreads();
  if (threadIdx.x != 0) return;
  const int warps = 64 / warpSize, lanes = assumes_32_lanes ? 32 : warpSize;
  float sum = 0;
  for (int i = 0; i < warps * lanes; ++i) sum += parts[i];
  sums[blockIdx.x] = sum;
}

void launch_sum(const float* x, float* sums, int rows, bool assumes_32_lanes, cudaStream_t stream) {
  sum_rows<<<rows, 64, 0, stream>>>(x, sums, assumes_32_lanes);
}
