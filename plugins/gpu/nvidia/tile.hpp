// One warp's product of 16 x 16 x 16, from sm_80 on, in the form that gpu/amd/tile.hpp has for AMD.
//
// Each operand is 16 rows of 16 along k. A lane has sums of kOwn rows of the first, its own rows, each
// against a few rows of the other. Sums of tiles that lie side by side along the other's rows form one array.
#pragma once

#include "gpu/nvidia/mma.hpp"

namespace kg::nvidia {

struct Tile {
  static constexpr int kLanes = 32, kMostLanes = 32;
  static constexpr int kSums = 8, kOwn = 2;
  static constexpr int kAdjacent = 2;  ///< So many sums in a row have other rows in a row.

  struct Fragment {
    unsigned words[4];
  };

  /// The longest own rows whose fragments fit in a wave's registers beside as many sums.
  __host__ __device__ static constexpr int longest_held_row(int /*lanes*/) { return 128; }

  /// Which of the lane's own rows sum `e` belongs to.
  __device__ static constexpr int own(int e) { return e / 2 % 2; }
  __device__ static int own_row(int o) { return gpu::lane() / 4 + 8 * o; }
  __device__ static int other_row(int e) { return e / 4 * 8 + gpu::lane() % 4 * 2 + e % 2; }

  /// From shared memory.
  template <class T>
  __device__ __forceinline__ static Fragment load([[maybe_unused]] const T* corner,
                                                  [[maybe_unused]] int stride) {
    Fragment to{};
#if __CUDA_ARCH__ >= 800
    load_fragments(to.words, shared_address(corner + gpu::lane() % 16 * stride + gpu::lane() / 16 * 8));
#endif
    return to;
  }

  /// The same, where k runs down the rows of memory.
  template <class T>
  __device__ __forceinline__ static Fragment load_turned([[maybe_unused]] const T* corner,
                                                         [[maybe_unused]] int stride) {
    Fragment to{};
#if __CUDA_ARCH__ >= 800
    const int lane = gpu::lane();
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to.words[0]), "=r"(to.words[1]), "=r"(to.words[2]), "=r"(to.words[3])
                 : "r"(shared_address(corner + (lane % 8 + lane / 16 * 8) * stride + lane / 8 % 2 * 8))
                 : "memory");
#endif
    return to;
  }

  /// A tile's sums as the own operand of a second product, whose k is the first one's other rows.
  template <class T>
  __device__ __forceinline__ static Fragment rounded(const float* sums) {
    gpu::Vec<float, kSums> values;
#pragma unroll
    for (int e = 0; e < kSums; ++e) values[e] = sums[e];
    return bit_cast<Fragment>(gpu::from_float<T>(values));
  }

  template <class T>
  __device__ __forceinline__ static void multiply(const Fragment& own, const Fragment& other, float* sums) {
    mma<T>(sums, own.words, other.words[0], other.words[2]);
    mma<T>(sums + 4, own.words, other.words[1], other.words[3]);
  }

  /// Combines the values of the lanes that share an own row.
  template <class Combine>
  __device__ __forceinline__ static float over_row(float value, Combine combine) {
    value = combine(value, gpu::shuffle_xor(value, 1));
    return combine(value, gpu::shuffle_xor(value, 2));
  }

  __device__ __forceinline__ static float exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
};

}  // namespace kg::nvidia
