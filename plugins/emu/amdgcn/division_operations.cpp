// The instructions with which the compiler divides, and reduces the arguments of sine and cosine.
//
// A division scales its operands away from the ends of the range (v_div_scale), refines a reciprocal, undoes
// the scaling in its last step (v_div_fmas), and then handles zeros, infinities and NaN (v_div_fixup).
#include <cfenv>

#include "emu/amdgcn/float_rules.hpp"
#include "emu/amdgcn/vector_operation.hpp"

namespace kg::amdgcn {
namespace {

template <class Float>
struct DivisionLimits {
  static constexpr bool kSingle = sizeof(Float) == 4;
  static constexpr Float kScale = kSingle ? 0x1p64 : 0x1p128;
  static constexpr int kLargeQuotient = kSingle ? 96 : 768, kSmallNumerator = kSingle ? 24 : 53;
  static constexpr int kVanishingQuotient = kSingle ? -150 : -1075;
  static constexpr int kHugeDenominator = kSingle ? 253 : 2045;  ///< Its reciprocal may be subnormal.
};

template <class Float>
int biased_exponent(Float value) {
  return static_cast<int>(std::bit_cast<BitsOf<Float>>(value) << 1 >> std::numeric_limits<Float>::digits);
}

/// `value` is the numerator or the denominator. The carry says that only one of the two is scaled.
template <class Float>
WithCarry<Float> scale_for_division(Float value, Float denominator, Float numerator) {
  using Limits = DivisionLimits<Float>;
  const int exponent = biased_exponent(denominator), gap = biased_exponent(numerator) - exponent;
  const bool large = gap >= Limits::kLargeQuotient, small = gap <= -Limits::kLargeQuotient;
  const bool is_denominator =
      std::bit_cast<BitsOf<Float>>(value) == std::bit_cast<BitsOf<Float>>(denominator);
  Float factor = 1;
  if (large) {
    factor = is_denominator ? Limits::kScale : 1;
  } else if (exponent >= Limits::kHugeDenominator) {
    factor = is_denominator || !small ? 1 / Limits::kScale : 1;
  } else if (small) {
    factor = is_denominator ? 1 : Limits::kScale;
  } else if (exponent == 0 || biased_exponent(numerator) <= Limits::kSmallNumerator) {
    factor = Limits::kScale;
  }
  const bool has_zero = numerator == 0 || denominator == 0;
  return {has_zero ? -std::numeric_limits<Float>::quiet_NaN() : value * factor, large || small};
}

/// The volatile values make the compiler leave the arithmetic between the changes of mode.
long double fma_rounded(long double a, long double b, long double c, int rounding) {
  const volatile long double factor = a;
  const int before = std::fegetround();
  std::fesetround(rounding);
  const volatile long double sum = std::fma(factor, b, c);
  std::fesetround(before);
  return sum;
}

/// A large quotient was scaled down, and a small one up. The sum is rounded only once, after the scaling is
/// undone, so until then it is kept in a wider type and rounded to odd.
template <class Float>
[[gnu::noinline]] Float unscaled_fma(Float a, Float b, Float quotient) {
  const long double scale = DivisionLimits<Float>::kScale;
  const long double below = fma_rounded(a, b, quotient, FE_DOWNWARD),
                    above = fma_rounded(a, b, quotient, FE_UPWARD);
  long double sum = fma_rounded(a, b, quotient, std::fegetround());
  if (below < above) {
    const int last_place = std::ilogb(below) + 1 - std::numeric_limits<long double>::digits;
    sum = std::fmod(std::scalbn(below, -last_place), 2) != 0 ? below : above;
  }
  return static_cast<Float>(std::fabs(quotient) < 2 ? sum / scale : sum * scale);
}

/// Whether the true quotient lies halfway between two subnormal doubles, one of which is `quotient`. The one
/// refinement of an f64 division leaves a trace of error that may break such a tie the wrong way. The manuals
/// do not say how the hardware avoids that, but OpenCL requires that it does.
[[gnu::noinline]] bool is_subnormal_tie(double quotient, double denominator, double numerator) {
  const long double given = std::fabs(quotient), right = std::fabs(numerator / denominator);
  return std::fabs(given - right) == std::numeric_limits<double>::denorm_min() &&
         std::fma((given + right) / 2, std::fabs(denominator), -std::fabs(numerator)) == 0;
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
  if (!std::isfinite(quotient)) return std::ldexp(sign, Limits::max_exponent);
  if (sizeof(Float) == 8 && std::fabs(quotient) <= Limits::min() &&
      is_subnormal_tie(quotient, denominator, numerator))
    return numerator / denominator;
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
  // A subnormal result is rounded toward zero.
  const int last_place = -53 - first + (exponent >= 1968 ? 128 : 0),
            lost = std::clamp(-1074 - last_place, 0, 53);
  return std::ldexp(static_cast<double>(bits >> 11 >> lost), last_place + lost);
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
