// y = x * w / sqrt(mean(x^2) + eps), a block to a row. It knows nothing of kernelgate.
#include <cuda_runtime.h>

#include <cstdint>

constexpr int kThreads = 128;

__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(0xffffffff, value, offset);
  return value;
}

__global__ void rms_norm_kernel(const float* x, const float* w, float* y, int64_t cols, float eps) {
  __shared__ float sums[kThreads / 32];
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  float sum = 0;
  for (int64_t j = threadIdx.x; j < cols; j += kThreads) sum += x[j] * x[j];
  sum = warp_sum(sum);
  if (threadIdx.x % warpSize == 0) sums[threadIdx.x / warpSize] = sum;
  __syncthreads();

  float total = 0;
  for (int warp = 0; warp < kThreads / warpSize; ++warp) total += sums[warp];
  const float factor = rsqrtf(total / cols + eps);
  for (int64_t j = threadIdx.x; j < cols; j += kThreads) y[j] = x[j] * factor * w[j];
}

void rms_norm(const float* x, const float* w, float* y, int rows, int cols, float eps, cudaStream_t stream) {
  if (rows > 0 && cols > 0) rms_norm_kernel<<<rows, kThreads, 0, stream>>>(x, w, y, cols, eps);
}
