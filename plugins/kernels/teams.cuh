// Reductions over the team of threads that shares a row.
#pragma once

#include <cmath>

#include "tiling.cuh"

namespace kg::gpu::rowwise {

inline constexpr int kMaxWaves = kMaxThreads / kMinWaveSize;

/// Shared memory for one reduction. A second one needs its own, or a barrier in between.
template <class T>
using WaveResults = T[kMaxWaves];

/// Every thread of the block calls this, and gets its team's result. `combine` is commutative.
template <class T, class Combine>
__device__ __forceinline__ T team_reduce(T value, T identity, WaveResults<T>& results, Combine combine) {
  const auto team = static_cast<int>(blockDim.x);
#pragma unroll
  for (int flip = 1; flip < kMaxWaveSize; flip *= 2) {
    if (flip < wave_size() && flip < team) value = combine(value, shuffle_xor(value, flip));
  }
  if (team <= wave_size()) return value;

  const unsigned waves = blockDim.x / wave_size();
  T* const ours = results + threadIdx.y * waves;
  if (lane() == 0) ours[wave_index()] = value;
  __syncthreads();
  const unsigned wave = threadIdx.x % kMaxWaves;
  value = wave < waves ? ours[wave] : identity;
#pragma unroll
  for (int flip = 1; flip < kMaxWaves; flip *= 2) value = combine(value, shuffle_xor(value, flip));
  return value;
}

__device__ __forceinline__ float team_sum(float value, WaveResults<float>& results) {
  return team_reduce(value, 0.0F, results, [](float a, float b) { return a + b; });
}

__device__ __forceinline__ float team_max(float value, WaveResults<float>& results) {
  return team_reduce(value, -HUGE_VALF, results, [](float a, float b) { return fmaxf(a, b); });
}

}  // namespace kg::gpu::rowwise
