// One wave's product of 16 x 16 x 16 on AMD's matrix cores, in the form that gpu/nvidia/tile.hpp describes.
#pragma once

#include "gpu/amd/matrix_core.hpp"

namespace kg::amd {

struct Tile {
  static constexpr int kLanes = kWave, kMostLanes = 64;
  static constexpr int kSums = amd::kSums, kOwn = 1;
  static constexpr bool kHoldsAllOfK = kFragment == 16;
  static constexpr int kAdjacent = kHoldsAllOfK ? 1 : kSums;

  using Fragment = amd::Fragment;

  __host__ __device__ static constexpr int longest_held_row(int lanes) { return lanes == 64 ? 256 : 64; }

  __device__ static constexpr int own(int) { return 0; }
  __device__ static int own_row(int) { return gpu::lane() % 16; }
  __device__ static int other_row(int e) { return e / kSums * 16 + sum_row(gpu::lane(), e % kSums); }

  template <class T>
  __device__ __forceinline__ static Fragment load(const T* corner, int stride) {
    return bit_cast<Fragment>(
        gpu::load<kFragment>(corner + own_row(0) * stride + fragment_start(gpu::lane())));
  }

  template <class T>
  __device__ __forceinline__ static Fragment load_turned(const T* corner, int stride) {
    gpu::Vec<T, kFragment> column;
#pragma unroll
    for (int i = 0; i < kFragment; ++i)
      column[i] = corner[(fragment_start(gpu::lane()) + i) * stride + own_row(0)];
    return bit_cast<Fragment>(column);
  }

  template <class T>
  __device__ __forceinline__ static Fragment rounded(const float* sums) {
    gpu::Vec<float, kFragment> values;
#pragma unroll
    for (int e = 0; e < kSums; ++e) {
      if constexpr (kHoldsAllOfK) {  // Each half of the wave has every second one.
        const float other = gpu::shuffle_xor(sums[e], 16);
        values[2 * e] = gpu::lane() < 16 ? sums[e] : other;
        values[2 * e + 1] = gpu::lane() < 16 ? other : sums[e];
      } else {
        values[e] = sums[e];
      }
    }
    return bit_cast<Fragment>(gpu::from_float<T>(values));
  }

  template <class T>
  __device__ __forceinline__ static void multiply(const Fragment& own, const Fragment& other, float* sums) {
    Sums held;
#pragma unroll
    for (int e = 0; e < kSums; ++e) held[e] = sums[e];
    held = amd::multiply<T>(other, own, held);
#pragma unroll
    for (int e = 0; e < kSums; ++e) sums[e] = held[e];
  }

  template <class Combine>
  __device__ __forceinline__ static float over_row(float value, Combine combine) {
#pragma unroll
    for (int flip = 16; flip < kLanes; flip *= 2) value = combine(value, gpu::shuffle_xor(value, flip));
    return value;
  }

  __device__ __forceinline__ static float exp2(float x) { return __builtin_amdgcn_exp2f(x); }
};

}  // namespace kg::amd
