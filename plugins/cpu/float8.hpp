// The fp8 types, for the cpu kernels.
#pragma once

#include <array>
#include <cmath>

#include "cpu/element.hpp"

namespace kg::cpu {

/// An 8-bit float, converted by searching the table of its finite magnitudes.
template <int FractionBits, int Bias, int Largest, int NaN>
struct Float8 {
  static constexpr bool kHasInfinity = FractionBits == 2;
  static constexpr auto kMagnitudes = [] {
    std::array<float, Largest + 1> all{};
    float step = 1.0F / (1 << (Bias - 1 + FractionBits));
    for (int code = 1; code <= Largest; ++code) {
      all[code] = all[code - 1] + step;
      if (code % (1 << FractionBits) == 0 && code > 1 << FractionBits) step *= 2;
    }
    return all;
  }();

  std::uint8_t bits;

  Float8() = default;
  explicit Float8(float value) : bits(NaN) {
    const int sign = std::signbit(value) ? 0x80 : 0;
    if (std::isfinite(value)) {
      const int code = sign | nearest(std::fabs(value));
      bits = code == NaN ? 0 : code;  // fnuz has no -0
    } else if (kHasInfinity && std::isinf(value)) {
      bits = sign | (Largest + 1);
    }
  }

  operator float() const {
    const int code = bits & 0x7F;
    float magnitude = kHasInfinity && code == Largest + 1 ? HUGE_VALF : NAN;
    if (code <= Largest && bits != NaN) magnitude = kMagnitudes[code];
    return code == bits ? magnitude : -magnitude;
  }

 private:
  static int nearest(float magnitude) {
    int below = 0;
    for (int step = 64; step > 0; step /= 2) {
      below += below + step <= Largest && kMagnitudes[below + step] <= magnitude ? step : 0;
    }
    if (below == Largest) return Largest;
    const float halfway = (kMagnitudes[below] + kMagnitudes[below + 1]) / 2;
    return below + (magnitude > halfway || (magnitude == halfway && below % 2 == 1) ? 1 : 0);
  }
};

template <class Body>
void with_float8(DType dtype, Body&& body) {
  if (dtype == e4m3fn) return body(Float8<3, 7, 0x7E, 0x7F>{});
  if (dtype == e4m3fnuz) return body(Float8<3, 8, 0x7F, 0x80>{});
  body(Float8<2, 15, 0x7B, 0x7E>{});
}

}  // namespace kg::cpu
