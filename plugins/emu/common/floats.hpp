// The narrow float formats, as the hardware converts them. The 16-bit conversions have no branches, so that
// loops over lanes vectorise.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace kg::emu {

inline float as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }
inline std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }

/// Takes the low 16 bits. It is exact, and leaves a signalling NaN signalling.
inline float from_half(std::uint32_t bits) {
  const std::uint32_t rest = bits & 0x7FFF;
  const std::uint32_t tiny = bits_of(static_cast<float>(static_cast<std::int32_t>(rest)) * 0x1p-24F);
  const std::uint32_t normal = (rest << 13) + (rest >= 0x7C00 ? 224U << 23 : 112U << 23);
  return as_float((bits & 0x8000) << 16 | (rest < 0x400 ? tiny : normal));
}

/// Rounds to nearest, ties to even, provided that the host does.
inline std::uint32_t to_half(float value) {
  const std::uint32_t rest = bits_of(value) & 0x7FFFFFFF;
  // Beside 0.5, the spacing of floats is that of subnormal halves.
  const std::uint32_t tiny = bits_of(as_float(rest) + 0.5F) - bits_of(0.5F);
  const std::uint32_t normal = std::min((rest - (112U << 23) + 0xFFF + (rest >> 13 & 1)) >> 13, 0x7C00U);
  const std::uint32_t finite = rest < 113U << 23 ? tiny : normal;
  return (bits_of(value) >> 16 & 0x8000) | (rest > 0x7F800000 ? 0x7E00 | (rest >> 13 & 0x3FF) : finite);
}

/// The values of the MODE register's rounding fields.
enum class Rounding : std::uint8_t { Nearest, Up, Down, TowardZero };

inline std::uint32_t to_half(float value, Rounding rounding) {
  const std::uint32_t nearest = to_half(value);
  const float error = std::fabs(from_half(nearest)) - std::fabs(value);
  const bool outward = rounding == (std::signbit(value) ? Rounding::Down : Rounding::Up);
  if (rounding == Rounding::Nearest) return nearest;
  return outward ? nearest + (error < 0 ? 1 : 0) : nearest - (error > 0 ? 1 : 0);
}

inline float from_bfloat(std::uint32_t bits) { return as_float(bits << 16); }

inline std::uint32_t to_bfloat(float value) {
  const std::uint32_t bits = bits_of(value);
  return value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

/// A float that gives the same result as `value` when it is rounded again to a narrower format.
inline float round_to_odd(double value) {
  const auto rounded = static_cast<float>(value);
  const double error = std::fabs(static_cast<double>(rounded)) - std::fabs(value);
  return as_float((bits_of(rounded) - (error > 0 ? 1 : 0)) | (error > 0 || error < 0 ? 1 : 0));
}

/// What follows `random` in the sequence that stochastic rounding draws from.
inline std::uint32_t next_random(std::uint32_t random) { return random << 1 ^ (random >> 31) * 197; }

/// Stochastic rounding takes as many of the top random bits as the conversion drops from the fraction.
inline double dither_of(std::uint32_t random, int dropped_bits) {
  return (random & ~(~0U >> dropped_bits)) * 0x1p-32;
}

/// A float format. Only one with under 8 bits of exponent can be decoded.
struct SmallFloat {
  enum class Specials : std::uint8_t { Ieee, NanAtEnd, NanAtMinusZero, None };

  std::uint32_t sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
  /// The bits of the largest finite number.
  std::uint32_t largest() const {
    return sign_bit() - 1 -
           (specials == Specials::Ieee       ? 1U << fraction_bits
            : specials == Specials::NanAtEnd ? 1
                                             : 0);
  }

  float decode(std::uint32_t bits) const {
    const std::uint32_t rest = bits & (sign_bit() - 1);
    const bool negative = (bits & sign_bit()) != 0;
    if (specials == Specials::NanAtMinusZero && negative && rest == 0) return NAN;
    const int exponent = static_cast<int>(rest >> fraction_bits);
    const std::uint32_t significand =
        (rest & ((1U << fraction_bits) - 1)) | (exponent != 0 ? 1U << fraction_bits : 0);
    float magnitude = static_cast<float>(significand) *
                      as_float((std::max(exponent, 1) - bias - fraction_bits + 127) << 23);
    if (rest > largest()) magnitude = specials == Specials::Ieee && rest == largest() + 1 ? INFINITY : NAN;
    return negative ? -magnitude : magnitude;
  }

  /// Rounds to nearest, ties to even. If `dither` is from 0 to 1, it adds that much of a step and truncates
  /// instead. With `saturates`, a finite value that is too large gives the largest number.
  std::uint32_t encode(double value, bool saturates, double dither = -1) const {
    const std::uint32_t sign = std::signbit(value) ? sign_bit() : 0;
    std::uint32_t code = largest() + 1;
    const int exponent =
        std::max(static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7FF) - 1023, 1 - bias);
    if (exponent <= bias + 1) {
      const double steps = std::ldexp(std::fabs(value), fraction_bits - exponent);
      code = static_cast<std::uint32_t>(dither < 0 ? std::nearbyint(steps) : steps + dither) +
             ((exponent + bias - 1) << fraction_bits);
    }
    if (saturates && std::isfinite(value)) code = std::min(code, largest());
    if (specials == Specials::NanAtMinusZero)
      return code > largest() ? sign_bit() : code == 0 ? 0 : sign | code;
    if (specials == Specials::Ieee && std::isnan(value))
      return sign | (largest() + 1 + (1U << (fraction_bits - 1)));
    return sign | std::min(code, specials == Specials::None ? largest() : largest() + 1);
  }

  int exponent_bits, fraction_bits, bias;
  Specials specials;
};

inline constexpr SmallFloat kHalf{5, 10, 15, SmallFloat::Specials::Ieee};
inline constexpr SmallFloat kBfloat{8, 7, 127, SmallFloat::Specials::Ieee};
/// The OCP formats of gfx950 and RDNA 4, and the FNUZ formats of gfx942.
inline constexpr SmallFloat kFp8{4, 3, 7, SmallFloat::Specials::NanAtEnd};
inline constexpr SmallFloat kBf8{5, 2, 15, SmallFloat::Specials::Ieee};
inline constexpr SmallFloat kFp8Fnuz{4, 3, 8, SmallFloat::Specials::NanAtMinusZero};
inline constexpr SmallFloat kBf8Fnuz{5, 2, 16, SmallFloat::Specials::NanAtMinusZero};
inline constexpr SmallFloat kFp6{2, 3, 1, SmallFloat::Specials::None};
inline constexpr SmallFloat kBf6{3, 2, 3, SmallFloat::Specials::None};
inline constexpr SmallFloat kFp4{2, 1, 1, SmallFloat::Specials::None};

/// What the rounding of `a + b` loses.
inline double error_of_sum(double a, double b) {
  const double sum = a + b, added = sum - a;
  return (a - (sum - added)) + (b - added);
}

/// `a + b`, rounded to odd.
inline double sum_to_odd(double a, double b) {
  const double sum = a + b, error = error_of_sum(a, b);
  const bool inward = sum > 0 ? error < 0 : error > 0, outward = sum > 0 ? error > 0 : error < 0;
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(sum) - (inward ? 1 : 0)) |
                               ((inward | outward) ? 1 : 0));
}

}  // namespace kg::emu
