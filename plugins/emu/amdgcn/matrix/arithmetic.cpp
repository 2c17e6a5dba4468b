// The loops here run over the columns of a strip and have no branches, so that the compiler vectorises them.
#include "emu/amdgcn/matrix/arithmetic.hpp"

#include <cmath>
#include <kernelgate/dtype.hpp>
#include <limits>

#include "emu/common/floats.hpp"

namespace kg::amdgcn::matrix {
namespace {

/// The factors of one strip, from some k on.
struct Terms {
  Terms(const Factors& a, const Factors& b, const Strip& strip, std::size_t first)
      : a_values(a.values + a.start(strip.a_lane) + first * kStrip),
        b_values(b.values + b.start(strip.b_lane) + first * kStrip),
        a_exponents(a.exponents + (a_values - a.values)),
        b_exponents(b.exponents + (b_values - b.values)) {}

  float a(std::size_t k) const { return a_values[k * kStrip]; }
  float b(std::size_t k, std::size_t j) const { return b_values[k * kStrip + j]; }
  std::int16_t exponent(std::size_t k, std::size_t j) const {
    return static_cast<std::int16_t>(a_exponents[k * kStrip] + b_exponents[k * kStrip + j]);
  }

  const float *a_values, *b_values;
  const std::int16_t *a_exponents, *b_exponents;
};

/// Calls `add` for each kCount terms of each strip. Strips are the inner loop because they are independent,
/// which lets the host overlap them.
template <unsigned kCount, void (*add)(const Terms&, float*)>
[[gnu::flatten]] void in_groups(const Factors& a, const Factors& b, std::span<const Strip> strips) {
  for (unsigned first = 0; first < a.depth; first += kCount) {
    for (const Strip& strip : strips) add(Terms(a, b, strip, first), strip.sums);
  }
}

inline int exponent_field(float value) { return static_cast<int>(bits_of(value) >> 23 & 0xff); }

inline float flushed(float value) { return exponent_field(value) == 0 ? std::copysign(0.0F, value) : value; }

inline float two_to_the(int exponent) { return as_float(static_cast<std::uint32_t>(exponent + 127) << 23); }

/// f32: one fused multiply-add for each k in turn.
template <unsigned kCount>
void add_fused(const Terms& terms, float* __restrict sums) {
  for (std::size_t j = 0; j < kStrip; ++j) {
    float sum = sums[j];
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kCount; ++k) sum = std::fma(terms.a(k), terms.b(k, j), sum);
    sums[j] = sum;
  }
}

/// No dot product of the integer forms reaches 2^24, so a float holds it exactly.
template <bool kClamp>
[[gnu::flatten]] void add_integers(const Factors& a, const Factors& b, std::span<const Strip> strips) {
  using Limits = std::numeric_limits<std::int32_t>;
  for (const Strip& strip : strips) {
    float dots[kStrip] = {};
    for (unsigned first = 0; first < a.depth; first += 4) add_fused<4>(Terms(a, b, strip, first), dots);
    for (std::size_t j = 0; j < kStrip; ++j) {
      std::int64_t sum =
          std::int64_t{std::bit_cast<std::int32_t>(strip.sums[j])} + static_cast<std::int32_t>(dots[j]);
      if (kClamp) sum = std::clamp<std::int64_t>(sum, Limits::min(), Limits::max());
      strip.sums[j] = as_float(static_cast<std::int32_t>(sum));
    }
  }
}

/// CDNA 2's f16 and bf16: kCount products are added as a tree, and then to the sum. Each operation is rounded
/// to f32, and flushes a subnormal result.
template <unsigned kCount, bool kModerate>
void add_pairwise(const Terms& terms, float* __restrict sums) {
  const auto step = [](float value) { return kModerate ? value : flushed(value); };
  for (std::size_t j = 0; j < kStrip; ++j) {
    const auto pair = [&](std::size_t k) {
      return step(step(terms.a(k) * terms.b(k, j)) + step(terms.a(k + 1) * terms.b(k + 1, j)));
    };
    sums[j] = step(sums[j] + (kCount == 2 ? pair(0) : step(pair(0) + pair(2))));
  }
}

/// A subnormal C counts as +0 there, whatever its sign.
template <unsigned kCount, bool kModerate>
void add_pairwise_flushing_c(const Factors& a, const Factors& b, std::span<const Strip> strips) {
  for (const Strip& strip : strips) {
    for (std::size_t j = 0; j < kStrip; ++j)
      strip.sums[j] = exponent_field(strip.sums[j]) == 0 ? 0 : strip.sums[j];
  }
  in_groups<kCount, add_pairwise<kCount, kModerate>>(a, b, strips);
}

/// For each column, a dot product in units of 2^(exponent - 24).
struct FixedPoint {
  std::int32_t units[kStrip];
  std::int16_t exponent[kStrip];
};

/// What products that are all zero have as their exponent. It is below that of any moderate sum, or of any at
/// all.
template <class Real>
constexpr std::int16_t kNoProduct = sizeof(Real) == 4 ? -100 : -900;

/// Aligns kCount products, kStride apart, with the one of the largest exponent, truncates each toward zero 24
/// bits below that, and adds them up. `Real` must hold every product. Those beyond a float's range are left
/// out.
template <class Real, unsigned kCount, unsigned kStride>
FixedPoint align_products(const Terms& terms, std::size_t first) {
  FixedPoint dots;
  for (std::size_t j = 0; j < kStrip; ++j) {
    std::int16_t top = kNoProduct<Real>;
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kCount; ++k) top = larger(top, terms.exponent(first + k * kStride, j));
    dots.exponent[j] = top;
  }
  for (std::size_t j = 0; j < kStrip; ++j) {
    const int places = 24 - dots.exponent[j];
    const auto to_units = static_cast<Real>(sizeof(Real) == 4 ? two_to_the(places) : power_of_two(places));
    std::int32_t units = 0;
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kCount; ++k) {
      Real product = Real{terms.a(first + k * kStride)} * terms.b(first + k * kStride, j);
      if constexpr (sizeof(Real) == 8) product = std::fabs(product) < 0x1p128 ? product : 0;
      units += static_cast<std::int32_t>(product * to_units);
    }
    dots.units[j] = units;
  }
  return dots;
}

/// The dot products of CDNA 3 and 4. Of the 16 terms of the narrowest types, the even and the odd ones are
/// added up apart, and the smaller sum is rounded down to the units of the larger.
template <class Real, unsigned kCount>
FixedPoint fixed_point_dots(const Terms& terms) {
  if constexpr (kCount < 16) {
    return align_products<Real, kCount, 1>(terms, 0);
  } else {
    const FixedPoint even = align_products<Real, 8, 2>(terms, 0), odd = align_products<Real, 8, 2>(terms, 1);
    FixedPoint dots;
    for (std::size_t j = 0; j < kStrip; ++j) {
      dots.exponent[j] = larger(even.exponent[j], odd.exponent[j]);
      dots.units[j] = (even.units[j] >> smaller(dots.exponent[j] - even.exponent[j], 31)) +
                      (odd.units[j] >> smaller(dots.exponent[j] - odd.exponent[j], 31));
    }
    return dots;
  }
}

/// Adds `units` of 2^(exponent - 24) to a finite `c`, as CDNA 3 does. Below the larger of their exponents, c
/// keeps 24 bits and the dot product 32. The sum keeps 32 significant bits, and is then rounded to the
/// nearest f32.
float add_to_c(std::int32_t units, int exponent, float c, bool drops_tiny_c) {
  const auto rounded_down = [](double value, int place) {
    return std::floor(value * power_of_two(-place)) * power_of_two(place);
  };
  const int c_exponent = larger(exponent_field(c) - 127, -126), top = larger(exponent, c_exponent);
  const double kept_c = drops_tiny_c && c_exponent < top - 25 ? 0 : rounded_down(c, top - 24);
  const double sum = kept_c + rounded_down(units * power_of_two(larger(exponent - 24, -1000)), top - 32);
  const int sum_exponent = static_cast<int>(std::bit_cast<std::uint64_t>(sum) >> 52 & 0x7ff) - 1023;
  return static_cast<float>(rounded_down(sum, larger(sum_exponent, -126) - 31));
}

/// The same for moderate terms, in operations of 32 bits.
template <bool kDropsTinyC>
float add_to_moderate_c(std::int32_t units, int exponent, float c) {
  const int c_exponent = exponent_field(c) - 127, top = larger(exponent, c_exponent);
  auto c_units = static_cast<std::int32_t>(std::floor(c * two_to_the(24 - top)));
  if (kDropsTinyC) c_units &= c_exponent < top - 25 ? 0 : -1;

  // The sum is `whole` units of 2^(top - 24) and `fraction` 256ths of one. Past a gap of 31 it rounds to c
  // anyway.
  const int gap = smaller(top - exponent, 31);
  const std::int32_t whole = c_units + (units >> gap);
  const auto fraction = static_cast<std::int32_t>(static_cast<std::uint32_t>(units) << 1 << (31 - gap) >> 24);
  const std::int32_t past_32_bits = (whole ^ whole >> 31) >> 24;
  const int excess_bits = larger(exponent_field(static_cast<float>(past_32_bits)) - 126, 0);
  const std::int32_t low = ((whole & 0x7f) << 8 | fraction) & -1 << excess_bits;
  // Both parts are exact as floats, so that their sum is the only rounding.
  return std::fma(static_cast<float>(low), 0x1p-8F, static_cast<float>(whole & ~0x7f)) * two_to_the(top - 24);
}

template <unsigned kCount>
void add_moderate_fixed_point(const Terms& terms, float* __restrict sums) {
  const FixedPoint dots = fixed_point_dots<float, kCount>(terms);
  for (std::size_t j = 0; j < kStrip; ++j) {
    sums[j] = add_to_moderate_c<kCount == 16>(dots.units[j], dots.exponent[j], sums[j]);
  }
}

/// A tile at the edge of a matrix is filled up with zeros. To add their products only turns -0 into +0.
template <unsigned kCount>
void add_moderate_strips(const Factors& a, const Factors& b, std::span<const Strip> strips) {
  Strip others[kMostStrips];
  std::size_t count = 0;
  for (const Strip& strip : strips) {
    if ((a.zero_lanes >> strip.a_lane & 1) == 0 && (~b.zero_lanes >> strip.b_lane & 0xffff) != 0) {
      others[count++] = strip;
      continue;
    }
    for (std::size_t j = 0; j < kStrip; ++j) strip.sums[j] += 0.0F;
  }
  in_groups<kCount, add_moderate_fixed_point<kCount>>(a, b, {others, count});
}

template <unsigned kCount, bool kScaled>
void add_fixed_point(const Factors& a, const Factors& b, std::span<const Strip> strips) {
  const bool may_overflow = a.highest + b.highest >= 127;
  for (const Strip& strip : strips) {
    for (unsigned first = 0; first < a.depth; first += kCount) {
      const Terms terms(a, b, strip, first);
      const FixedPoint dots = fixed_point_dots<double, kCount>(terms);
      for (unsigned j = 0; j < kStrip; ++j) {
        const int a_scale = kScaled ? a.scales[first / 32 * a.width + strip.a_lane] : 127;
        const int b_scale = kScaled ? b.scales[first / 32 * b.width + strip.b_lane + j] : 127;
        double unbounded = a_scale == 0xff || b_scale == 0xff ? std::numeric_limits<double>::quiet_NaN() : 0;
        for (unsigned k = 0; may_overflow && k < kCount; ++k) {
          const double product = double{terms.a(k)} * terms.b(k, j);
          if (!(std::fabs(product) < 0x1p128)) unbounded += product * std::numeric_limits<double>::infinity();
        }
        float& sum = strip.sums[j];
        sum = unbounded != 0 || !std::isfinite(sum)
                  ? static_cast<float>(sum + unbounded)
                  : add_to_c(dots.units[j], dots.exponent[j] + a_scale + b_scale - 254, sum, kCount == 16);
      }
    }
  }
}

/// Rounds to a value of the type. RDNA narrows to bf16 by truncation.
template <MatrixElement kType>
inline float narrowed(float value) {
  if constexpr (kType == MatrixElement::F16) {
    // Adding a number whose last place is the f16's last place does the rounding.
    const float addend = 1.5F * two_to_the(smaller(larger(exponent_field(value) - 127, -14), 16) + 13);
    return (value + addend - addend) * 0x1p112F * 0x1p-112F;  // 2^16 overflows to infinity.
  }
  const std::uint32_t kept = kType == MatrixElement::Bf16 ? 0xffff0000 : ~0U;
  return as_float(bits_of(value) & kept);
}

/// RDNA: each step adds a dot product of kCount terms to the sum, and narrows that to the type of D. RDNA 3,
/// whose steps have two terms, also flushes a C or D that is subnormal as an f32.
template <unsigned kCount, MatrixElement kResult>
void add_in_steps(const Terms& terms, float* __restrict sums) {
  const auto flush = [](float value) { return kCount == 2 ? flushed(value) : value; };
  for (std::size_t j = 0; j < kStrip; ++j) {
    float sum = flush(sums[j]);
#pragma GCC unroll 8
    for (std::size_t step = 0; step < 16; step += kCount) {
      float dot = 0;
#pragma GCC unroll 8
      for (std::size_t k = step; k < step + kCount; ++k) dot = std::fma(terms.a(k), terms.b(k, j), dot);
      sum = narrowed<kResult>(sum + dot);
    }
    sums[j] = flush(sum);
  }
}

template <unsigned kCount>
constexpr Arithmetic kFused = {false, false, in_groups<kCount, add_fused<kCount>>};

template <unsigned kCount>
constexpr Arithmetic kPairwise = {true, true, add_pairwise_flushing_c<kCount, false>,
                                  add_pairwise_flushing_c<kCount, true>};

template <unsigned kCount>
constexpr Arithmetic kFixedPoint = {true, false, add_fixed_point<kCount, false>, add_moderate_strips<kCount>};

template <unsigned kCount>
Accumulate in_steps(MatrixElement result) {
  using enum MatrixElement;
  if (result == F16) return in_groups<16, add_in_steps<kCount, F16>>;
  return result == Bf16 ? in_groups<16, add_in_steps<kCount, Bf16>>
                        : in_groups<16, add_in_steps<kCount, F32>>;
}

}  // namespace

bool are_moderate(const Factors& a, const Factors& b, std::span<const float> sums) {
  // One less than a zero's magnitude wraps around, and so is never the least.
  std::uint32_t least = ~0U, most = 0;
  for (const float sum : sums) {
    const std::uint32_t magnitude = bits_of(sum) & 0x7fffffff;
    least = smaller(least, magnitude - 1);
    most = larger(most, magnitude);
  }
  return a.lowest + b.lowest >= -64 && a.highest + b.highest <= 64 && least >= bits_of(0x1p-96F) &&
         most < bits_of(0x1p100F);
}

Arithmetic arithmetic_of(const MatrixForm& form, bool clamp) {
  using enum MatrixElement;
  if (form.d == I32) return {false, false, clamp ? add_integers<true> : add_integers<false>};
  if (form.a == F32) return form.k == 1 ? kFused<1> : kFused<2>;
  const unsigned bits = element_bits(form.a);
  switch (form.generation) {
    case Generation::Cdna2:
      return form.k * form.m * form.blocks == 2 * 64 ? kPairwise<2> : kPairwise<4>;
    case Generation::Rdna3:
      return {false, form.a == Bf16, in_steps<2>(form.d)};
    case Generation::Rdna4:
      return {false, false, bits == 8 ? in_groups<16, add_in_steps<8, F32>> : in_steps<4>(form.d)};
    default:
      if (form.scaled) return {true, false, add_fixed_point<16, true>};
      if (bits == 8) return kFixedPoint<16>;
      return bits == 32 || form.k == 4 ? kFixedPoint<4> : kFixedPoint<8>;
  }
}

}  // namespace kg::amdgcn::matrix
