// Elementwise arithmetic that several kernels use.
#pragma once

#include <kernelgate/gpu.hpp>

namespace kg::gpu::rowwise {

__device__ __forceinline__ float silu(float x) { return x * fast_reciprocal(1 + fast_exp(-x)); }

template <int N>
__device__ __forceinline__ float add_squares(float sum, const Vec<float, N>& values) {
#pragma unroll
  for (int i = 0; i < N; ++i) sum += values[i] * values[i];
  return sum;
}

struct alignas(8) Turn {
  float cosine, sine;
};

/// Within 2 ulp and 2^-25 up to angles of 2^28. The vendors' fast forms are useless at a long position,
/// and their exact ones take a slow path there.
__device__ __forceinline__ Turn turn_by(float angle) {
  constexpr double kQuarter = 1.5707963267948966;
  constexpr double kRounder = 0x1.8p52;  // Adding it leaves the nearest whole number in the low bits.
  const double quarters = angle * (1 / kQuarter) + kRounder;
  const auto quadrant = static_cast<unsigned>(bit_cast<std::uint64_t>(quarters));
  const auto x = static_cast<float>(angle - (quarters - kRounder) * kQuarter);

  // Taylor series, for |x| <= pi / 4.
  const float xx = x * x;
  const float sine =
      x + x * xx * (-1.0F / 6 + xx * (1.0F / 120 + xx * (-1.0F / 5040 + xx * (1.0F / 362880))));
  const float cosine =
      1 + xx * (-0.5F + xx * (1.0F / 24 + xx * (-1.0F / 720 + xx * (1.0F / 40320 - xx * (1.0F / 3628800)))));
  const Turn near = quadrant % 2 == 0 ? Turn{cosine, sine} : Turn{-sine, cosine};
  return quadrant % 4 < 2 ? near : Turn{-near.cosine, -near.sine};
}

}  // namespace kg::gpu::rowwise
