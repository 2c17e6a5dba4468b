// The arithmetic on packs that the softmax kernels share.
#pragma once

#include <cfloat>

#include "teams.cuh"

namespace kg::gpu::rowwise {

/// Where a maximum starts. It is finite, so that -inf minus the maximum is never NaN.
inline constexpr float kLowest = -FLT_MAX;

__device__ __forceinline__ float inverse_or_zero(float total) {
  return total == 0 ? 0 : fast_reciprocal(total);
}

template <class T, int N, int Items>
__device__ __forceinline__ float largest(const Share& share, const Vec<T, N> (&packs)[Items], float top) {
  share.each<Items>([&](int item) {
    const Vec<float, N> values = to_float(packs[item]);
#pragma unroll
    for (int i = 0; i < N; ++i) top = fmaxf(top, values[i]);
  });
  return top;
}

/// exp(x - top) of a pack, which is also added to `total`.
template <class T, int N>
__device__ __forceinline__ Vec<float, N> exponentials(const Vec<T, N>& pack, float top, float& total) {
  Vec<float, N> values = to_float(pack);
#pragma unroll
  for (int i = 0; i < N; ++i) total += values[i] = fast_exp(values[i] - top);
  return values;
}

template <class T, int N>
__device__ __forceinline__ Vec<T, N> scaled(Vec<float, N> values, float factor) {
#pragma unroll
  for (int i = 0; i < N; ++i) values[i] *= factor;
  return from_float<T>(values);
}

}  // namespace kg::gpu::rowwise
