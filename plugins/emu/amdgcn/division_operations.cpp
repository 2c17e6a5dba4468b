// The instructions with which the compiler divides, and reduces the arguments of sine and cosine.
//
// A division scales its operands away from the ends of the range (v_div_scale), refines a reciprocal, undoes
// the scaling in its last step (v_div_fmas), and then handles zeros, infinities and NaN (v_div_fixup).
#include "emu/amdgcn/float_rules.hpp"
#include "emu/amdgcn/vector_operation.hpp"

namespace kg::amdgcn {
namespace {

template <class Float>
struct DivisionLimits {
  static constexpr bool kSingle = sizeof(Float) == 4;
  static constexpr Float kScale = kSingle ? 0x1p64 : 0x1p128;
  static constexpr int kLargeQuotient = kSingle ? 96 : 768, kSmallNumerator = kSingle ? 23 : 53;
  static constexpr int kVanishingQuotient = kSingle ? -150 : -1075;
  static constexpr Float kLeastNormal = std::numeric_limits<Float>::min();
};

template <class Float>
int biased_exponent(Float value) {
  return static_cast<int>(std::bit_cast<BitsOf<Float>>(value) << 1 >> std::numeric_limits<Float>::digits);
}

/// `value` is the numerator or the denominator. The carry says that only one of the two is scaled.
template <class Float>
WithCarry<Float> scale_for_division(Float value, Float denominator, Float numerator) {
  using Limits = DivisionLimits<Float>;
  if (numerator == 0 || denominator == 0) return {std::numeric_limits<Float>::quiet_NaN(), false};
  if (biased_exponent(numerator) - biased_exponent(denominator) >= Limits::kLargeQuotient)
    return {value == denominator ? value * Limits::kScale : value, true};
  if (biased_exponent(denominator) == 0) return {value * Limits::kScale, false};
  const bool tiny_quotient = std::fabs(numerator / denominator) < Limits::kLeastNormal;
  if (std::fabs(denominator) > 1 / Limits::kLeastNormal)
    return {!tiny_quotient || value == denominator ? value / Limits::kScale : value, tiny_quotient};
  if (tiny_quotient) return {value == numerator ? value * Limits::kScale : value, true};
  return {biased_exponent(numerator) <= Limits::kSmallNumerator ? value * Limits::kScale : value, false};
}

/// A large quotient was scaled down, and a small one up. A subnormal result must be rounded only once.
template <class Float>
[[gnu::noinline]] Float unscaled_fma(Float a, Float b, Float quotient) {
  const Float sum = std::fma(a, b, quotient);
  if (std::fabs(quotient) >= 2) return sum * DivisionLimits<Float>::kScale;
  // The first rounding's error breaks a tie in the second. A long double has room for a trace of it.
  const Float error = std::fma(a, b, quotient - sum);
  const long double trace =
      error > 0 || error < 0 ? std::copysign(sum * 0x1p-60L, static_cast<long double>(error)) : 0;
  return static_cast<Float>((error == 0 ? sum : sum + trace) / DivisionLimits<Float>::kScale);
}

template <class Float>
Float fix_quotient(Float quotient, Float denominator, Float numerator) {
  using Limits = std::numeric_limits<Float>;
  const Float sign = std::signbit(denominator) != std::signbit(numerator) ? -1 : 1;
  if (std::isnan(numerator)) return quieted(numerator);
  if (std::isnan(denominator)) return quieted(denominator);
  if ((denominator == 0 && numerator == 0) || (std::isinf(denominator) && std::isinf(numerator)))
    return -Limits::quiet_NaN();
  if (denominator == 0 || std::isinf(numerator)) return sign * Limits::infinity();
  if (numerator == 0 || std::isinf(denominator)) return sign * 0;
  // These two follow the rounding mode to zero or the least number, and to infinity or the largest.
  if (biased_exponent(numerator) - biased_exponent(denominator) < DivisionLimits<Float>::kVanishingQuotient)
    return numerator / denominator;
  if (std::isnan(quotient)) return sign * Limits::max() * 2;
  return std::copysign(quotient, sign);
}

/// The first 1201 bits of 2 / pi.
constexpr U64 kTwoOverPi[] = {0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
                              0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
                              0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F,
                              0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B,
                              0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B0000};

/// 53 bits of 2 / pi, scaled to their place. It skips those that would only make whole turns of `angle`.
double segment_of_two_over_pi(double angle, U32 segment) {
  const int exponent = biased_exponent(angle);
  const int first = static_cast<int>(segment & 31) * 53 + std::max(exponent - 1077, 0);
  const auto word = [](std::size_t index) { return index < std::size(kTwoOverPi) ? kTwoOverPi[index] : 0; };
  const U64 bits = word(first / 64) << first % 64 | word(first / 64 + 1) >> 1 >> (63 - first % 64);
  return std::ldexp(static_cast<double>(bits >> 11), -53 - first + (exponent >= 1968 ? 128 : 0));
}

template <class Float>
void add_division_steps(VectorTable& table, const std::string& type) {
  table.add("v_div_scale_" + type, [](Float value, Float denominator, Float numerator) {
    return scale_for_division(value, denominator, numerator);
  });
  table.add(
      "v_div_fmas_" + type,
      [](Float a, Float b, Float c, bool scaled) {
        return scaled ? unscaled_fma(a, b, c) : std::fma(a, b, c);
      },
      kReadsVcc | kKeepsSubnormalInputs);
  table.add("v_div_fixup_" + type, [](Float quotient, Float denominator, Float numerator) {
    return fix_quotient(quotient, denominator, numerator);
  });
}

}  // namespace

void add_division_operations(VectorTable& table) {
  add_division_steps<float>(table, "f32");
  add_division_steps<double>(table, "f64");
  table.add("v_div_fixup_f16", *table.by_name.at("v_div_fixup_f32")).on_halves();
  table.add(
      "v_trig_preop_f64", [](double angle, U32 segment) { return segment_of_two_over_pi(angle, segment); },
      kRoundsToNearest);
}

}  // namespace kg::amdgcn
