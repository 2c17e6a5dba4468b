// The three fp8 types, by arithmetic that every GPU has. The format is data, so one kernel serves all.
#pragma once

#include <cmath>
#include <kernelgate/gpu.hpp>

namespace kg::gpu::rowwise {

struct Float8 {
  std::uint8_t bits;
};

/// Moved `shift_` bits up, a code is an fp32 number with the same fields, subnormals included. It differs
/// from the code's value by a power of two.
class Float8Format {
 public:
  Float8Format() = default;
  explicit Float8Format(DType dtype) : type_code_(dtype.code) {
    const FloatFormat format = format_of(dtype);
    shift_ = 23 - format.fraction_bits;
    fields_ = 0x80000000 | 0x7FU << shift_;
    largest_code_ = static_cast<unsigned>(format.largest);
    nan_ = static_cast<unsigned>(format.nan);
    has_infinity_ = format.has_infinity;
    largest_ = static_cast<float>(largest_finite(dtype));
    least_normal_ = std::ldexp(1.0F, format.least_exponent);
    rounder_ = std::ldexp(1.0F, shift_);
    to_value_ = std::ldexp(1.0F, format.least_exponent + 126);
    to_code_ = 1 / to_value_;
  }

  template <int N>
  __device__ __forceinline__ Vec<float, N> decode(const Vec<Float8, N>& codes) const {
    Vec<float, N> values;
    float top = 0;
    int least = 0;  // Only -0 makes this the least integer.
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const auto word = static_cast<int>(unsigned{codes[i].bits} << 24);
      values[i] = __uint_as_float(word >> (24 - shift_) & fields_) * to_value_;
      top = fmaxf(top, fabsf(values[i]));
      least = word < least ? word : least;
    }
    if (top <= largest_ && (least != INT32_MIN || nan_ != 0x80)) return values;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const unsigned rest = codes[i].bits & 0x7F;
      if (rest <= largest_code_ && codes[i].bits != nan_) continue;
      values[i] *= has_infinity_ && rest == largest_code_ + 1 ? HUGE_VALF : NAN;
    }
    return values;
  }

  template <int N>
  __device__ __forceinline__ Vec<Float8, N> encode(const Vec<float, N>& values) const {
    float probe = 0;  // Turns to NaN at a value that is not finite.
#pragma unroll
    for (int i = 0; i < N; ++i) probe += values[i] * 0.0F;
    if constexpr (N > 1) {
      Vec<std::uint16_t, N / 2> pairs = {};
      if (probe == 0 && to_fp8_in_hardware(type_code_, values, pairs)) return bit_cast<Vec<Float8, N>>(pairs);
    }
    Vec<Float8, N> codes;
#pragma unroll
    for (int i = 0; i < N; ++i) codes[i].bits = static_cast<std::uint8_t>(saturated(values[i]));
    if (probe == 0) return codes;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (fabsf(values[i]) < HUGE_VALF) continue;
      // The code after the largest is infinity.
      codes[i].bits = static_cast<std::uint8_t>(
          has_infinity_ && fabsf(values[i]) == HUGE_VALF ? codes[i].bits + 1U : nan_);
    }
    return codes;
  }

 private:
  __device__ __forceinline__ unsigned saturated(float value) const {
    const float magnitude = fminf(fabsf(value), largest_);
    // A sum with `pivot` keeps just the bits that fp8 has, and rounds them to nearest even.
    const float binade = fmaxf(__uint_as_float(__float_as_uint(magnitude) & 0x7F800000), least_normal_);
    const float pivot = binade * rounder_;
    const float rounded = (magnitude + pivot) - pivot;
    const unsigned code =
        __float_as_uint(rounded * to_code_) >> shift_ | (__float_as_uint(value) >> 24 & 0x80);
    return code == nan_ ? 0 : code;  // fnuz has its NaN where -0 would be
  }

  int type_code_ = 0, shift_ = 0;
  unsigned fields_ = 0, largest_code_ = 0, nan_ = 0;
  bool has_infinity_ = false;
  float largest_ = 0, least_normal_ = 0, rounder_ = 0, to_value_ = 0, to_code_ = 0;
};

}  // namespace kg::gpu::rowwise
