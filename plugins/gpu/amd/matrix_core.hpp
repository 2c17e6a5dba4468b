// One wave's 16 x 16 x 16 product on AMD's matrix cores: MFMA on CDNA, WMMA on RDNA 3 and 4.
//
// Lane l holds a run of kFragment elements along k from row l % 16 of each operand, and kSums sums of
// column l % 16 of the result. For any other arch, and in the host's pass, the product is left out.
#pragma once

#include <kernelgate/gpu.hpp>

namespace kg::amd {

#if defined(__GFX11__) || defined(__GFX12__)
inline constexpr int kWave = 32;
#else
inline constexpr int kWave = 64;
#endif

#if defined(__GFX11__)
inline constexpr int kFragment = 16;  // Both halves of the wave hold the whole operand.
#else
inline constexpr int kFragment = 16 * 16 / kWave;
#endif
inline constexpr int kSums = 16 * 16 / kWave;

using Fragment = short __attribute__((ext_vector_type(kFragment)));
using Sums = float __attribute__((ext_vector_type(kSums)));

/// The k at which a lane's fragment starts.
__device__ __forceinline__ int fragment_start(int lane) { return lane / 16 * kFragment % 16; }

/// The row of the result that a lane's sum `i` belongs to.
__device__ __forceinline__ int sum_row(int lane, int i) {
  return kFragment == 16 ? 2 * i + lane / 16 : lane / 16 * kSums + i;
}

#if defined(__gfx90a__)
/// Whether any lane of the wave holds a subnormal half.
__device__ __forceinline__ bool has_subnormal_half(Fragment halves) {
  using Bits = unsigned short __attribute__((ext_vector_type(kFragment)));
  const Bits below_magnitude = (bit_cast<Bits>(halves) & 0x7FFF) - 1;  // A zero wraps around.
  return __any(__builtin_reduce_min(below_magnitude) < 0x3FF) != 0;
}
#endif

/// sums + A B^T.
template <class T>
__device__ __forceinline__ Sums multiply(Fragment a, Fragment b, Sums sums) {
  using Halves = _Float16 __attribute__((ext_vector_type(kFragment)));
  [[maybe_unused]] constexpr bool kHalf = std::is_same_v<T, gpu::Half>;
  [[maybe_unused]] const auto half_a = bit_cast<Halves>(a), half_b = bit_cast<Halves>(b);
#if defined(__gfx90a__)
  // Its f16 instruction takes a subnormal factor for zero. The slower f32 one has the same layout of sums.
  if (kHalf && (has_subnormal_half(a) || has_subnormal_half(b))) {
#pragma unroll
    for (int k = 0; k < kFragment; ++k)
      sums = __builtin_amdgcn_mfma_f32_16x16x4f32(half_a[k], half_b[k], sums, 0, 0, 0);
    return sums;
  }
#endif
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__) || defined(__gfx9_4_generic__)
  return kHalf ? __builtin_amdgcn_mfma_f32_16x16x16f16(half_a, half_b, sums, 0, 0, 0)
               : __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, sums, 0, 0, 0);
#elif defined(__GFX11__)
  return kHalf ? __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(half_a, half_b, sums)
               : __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, sums);
#elif defined(__gfx1200__) || defined(__gfx1201__) || defined(__gfx12_generic__)
  return kHalf ? __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(half_a, half_b, sums)
               : __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, sums);
#else
  return sums;
#endif
}

}  // namespace kg::amd
