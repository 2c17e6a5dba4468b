// A kernel with its row size as a template argument, as libraries that compile just in time have them.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

template <int kRowBytes, int kThreads>
__global__ __launch_bounds__(kThreads) void gather_kernel(const uint4* table, const int32_t* idx, uint4* out,
                                                          int64_t rows) {
  static_assert(kRowBytes % sizeof(uint4) == 0, "a row must be whole vectors");
  constexpr int kVectors = kRowBytes / sizeof(uint4);
  const int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i < rows * kVectors) out[i] = table[int64_t{idx[i / kVectors]} * kVectors + i % kVectors];
}

template <int kRowBytes, int kThreads>
void gather(const void* table, const int32_t* idx, void* out, int64_t rows, cudaStream_t stream) {
  if (rows == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3((rows * (kRowBytes / sizeof(uint4)) + kThreads - 1) / kThreads);
  config.blockDim = dim3(kThreads);
  config.stream = stream;
  cudaLaunchKernelEx(&config, gather_kernel<kRowBytes, kThreads>, static_cast<const uint4*>(table), idx,
                     static_cast<uint4*>(out), rows);
}
