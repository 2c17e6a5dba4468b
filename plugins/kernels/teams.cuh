// Reductions over the team of threads that shares a row.
#pragma once

#include <cmath>

#include "tiling.cuh"

namespace kg::gpu::rowwise {

inline constexpr int kMaxWaves = kMaxThreads / kMinWaveSize;

/// Shared memory for one reduction. A second one needs its own, or a barrier in between.
template <class T>
using WaveResults = T[kMaxWaves];

struct Plus {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Larger {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// Over each group of `lanes`, a power of two, or else over the whole wave. `combine` is commutative.
template <class T, class Combine>
__device__ __forceinline__ T wave_reduce(T value, int lanes, Combine combine) {
#pragma unroll
  for (int flip = 1; flip < kMaxWaveSize; flip *= 2) {
    if (flip < wave_size() && flip < lanes) value = combine(value, shuffle_xor(value, flip));
  }
  return value;
}

/// Every thread of the block calls this, and gets its team's result.
template <class T, class Combine>
__device__ __forceinline__ T team_reduce(T value, T identity, WaveResults<T>& results, Combine combine) {
  const auto team = static_cast<int>(blockDim.x);
  value = wave_reduce(value, team, combine);
  if (team <= wave_size()) return value;

  const unsigned waves = blockDim.x / wave_size();
  T* const ours = results + threadIdx.y * waves;
  if (lane() == 0) ours[wave_index()] = value;
  __syncthreads();
  const unsigned wave = threadIdx.x % kMaxWaves;
  return wave_reduce(wave < waves ? ours[wave] : identity, kMaxWaves, combine);
}

__device__ __forceinline__ float team_sum(float value, WaveResults<float>& results) {
  return team_reduce(value, 0.0F, results, Plus());
}

__device__ __forceinline__ float team_max(float value, WaveResults<float>& results) {
  return team_reduce(value, -HUGE_VALF, results, Larger());
}

}  // namespace kg::gpu::rowwise
