// silu_mul behind some multiplications by one, so that a build can be made slower by a known share.
#pragma once

#include <cstdint>

__global__ void silu_mul(const float* x, const float* y, float* z, std::int64_t count, float one, int steps) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float up = y[i];
#pragma unroll 4
  for (int step = 0; step < steps; ++step) up *= one;
  z[i] = x[i] / (1 + expf(-x[i])) * up;
}
