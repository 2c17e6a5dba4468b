// z = silu(x) * y, in plain HIP.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cstdint>

template <class T>
__global__ void silu_mul_kernel(const T* x, const T* y, T* z, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float gate = static_cast<float>(x[i]);
  z[i] = static_cast<T>(gate / (1 + expf(-gate)) * static_cast<float>(y[i]));
}

template <class T>
void silu_mul(const T* x, const T* y, T* z, int64_t count, int threads, hipStream_t stream) {
  if (count == 0) return;
  const dim3 blocks((count + threads - 1) / threads);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(silu_mul_kernel<T>), blocks, dim3(threads), 0, stream, x, y, z, count);
}
