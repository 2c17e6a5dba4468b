// What the vector instructions on floats compute. RDNA 4's scalar ones are the same operations.
//
// The hardware approximates rcp, rsq, sqrt, exp, log, sin and cos. Here they are rounded from the true value.
#include <array>
#include <numbers>

#include "emu/amdgcn/float_rules.hpp"
#include "emu/amdgcn/vector_operation.hpp"

namespace kg::amdgcn {
namespace {

/// Adds an operation under each stem with `suffix` after it. A stem's start says which form it names.
void add_forms(VectorTable& table, std::string_view stems, std::string_view suffix,
               const VectorOperation& operation) {
  for (const std::string_view stem : list_items(stems)) {
    VectorOperation& added = table.add(std::string(stem) + std::string(suffix), operation);
    if (stem.starts_with("v_pk_")) added.form(kPacked);
    if (stem.starts_with("s_") || stem.starts_with("v_s_")) added.form(kWritesScalar);
    if (stem.ends_with("mac")) added.form(kAccumulates);
  }
}

/// For floats and halves. A float has over twice the digits of a half, so to round twice changes nothing.
void add_narrow(VectorTable& table, std::string_view stems, const LaneFunction& function,
                VectorForm forms = 0) {
  add_forms(table, stems, "_f32", VectorOperation{function}.form(forms));
  add_forms(table, stems, "_f16", VectorOperation{function}.form(forms).on_halves());
}

/// For floats and halves if `Float` is float, and otherwise for doubles.
template <class Float>
void add_for(VectorTable& table, std::string_view stems, const LaneFunction& function, VectorForm forms = 0) {
  if (sizeof(Float) == 4) return add_narrow(table, stems, function, forms);
  add_forms(table, stems, "_f64", VectorOperation{function}.form(forms));
}

template <class Float>
Float fraction_of(Float a, Float below_one) {
  const Float fraction = a - std::floor(a);
  return fraction > below_one ? below_one : fraction;
}

template <class Float>
Float mantissa_of(Float a) {
  int exponent = 0;
  return std::frexp(a, &exponent);
}

template <class Float>
I32 exponent_of(Float a) {
  return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0;
}

/// A double holds any float times this power of two, so the product is rounded once.
float scale_by(float a, I32 exponent) {
  const U64 biased = std::clamp(exponent, -400, 400) + 1023;
  return static_cast<float>(a * std::bit_cast<double>(biased << 52));
}

/// sin(2 pi turns), which is exact at the quarters.
float sine_of_turns(double turns) {
  double rest = turns - std::nearbyint(turns);
  if (std::fabs(rest) > 0.25) rest = std::copysign(0.5, rest) - rest;
  return static_cast<float>(turns == 0 ? turns : std::sin(2 * std::numbers::pi * rest));
}

template <class Float>
void add_arithmetic(VectorTable& table) {
  constexpr VectorForm kRough = kApproximates | kFlushesSingles;
  add_for<Float>(table, "v_add v_dual_add v_pk_add s_add", [](Float a, Float b) { return a + b; });
  add_for<Float>(table, "v_mul v_dual_mul v_pk_mul s_mul", [](Float a, Float b) { return a * b; });
  add_for<Float>(table, "v_trunc s_trunc", [](Float a) { return std::trunc(a); }, kRoundsToNearest);
  add_for<Float>(table, "v_floor s_floor", [](Float a) { return std::floor(a); }, kRoundsToNearest);
  add_for<Float>(table, "v_ceil s_ceil", [](Float a) { return std::ceil(a); }, kRoundsToNearest);
  add_for<Float>(table, "v_rndne s_rndne", [](Float a) { return std::nearbyint(a); }, kRoundsToNearest);
  add_for<Float>(table, "v_frexp_mant", [](Float a) { return mantissa_of(a); });
  add_for<Float>(table, "v_rcp v_rcp_iflag v_s_rcp", [](Float a) { return 1 / a; }, kRough);
  add_for<Float>(table, "v_sqrt v_s_sqrt", [](Float a) { return std::sqrt(a); }, kRough);
  add_for<Float>(
      table, "v_rsq v_s_rsq", [](Float a) { return static_cast<Float>(1 / std::sqrt(double{a})); }, kRough);

  add_for<Float>(table, "v_min v_min_num v_dual_min v_dual_min_num v_pk_min v_pk_min_num s_min_num",
                 [](Float a, Float b, Mode mode) { return extreme_number<false>(a, b, mode.is_ieee()); });
  add_for<Float>(table, "v_max v_max_num v_dual_max v_dual_max_num v_pk_max v_pk_max_num s_max_num",
                 [](Float a, Float b, Mode mode) { return extreme_number<true>(a, b, mode.is_ieee()); });
  add_for<Float>(table, "v_minimum v_pk_minimum s_minimum",
                 [](Float a, Float b) { return extreme_or_nan<false>(a, b); });
  add_for<Float>(table, "v_maximum v_pk_maximum s_maximum",
                 [](Float a, Float b) { return extreme_or_nan<true>(a, b); });
}

template <bool FirstLarger, bool ThenLarger>
void add_extremes_of_three(VectorTable& table, std::string_view of_numbers, std::string_view with_nan) {
  add_narrow(table, of_numbers, [](float a, float b, float c, Mode mode) {
    return extreme_number<ThenLarger>(extreme_number<FirstLarger>(a, b, mode.is_ieee()), c, mode.is_ieee());
  });
  add_narrow(table, with_nan, [](float a, float b, float c) {
    return extreme_or_nan<ThenLarger>(extreme_or_nan<FirstLarger>(a, b), c);
  });
}

float median(float a, float b, float c, bool is_ieee) {
  if (a != a || b != b || c != c)
    return extreme_number<false>(extreme_number<false>(a, b, is_ieee), c, is_ieee);
  const float most = std::max({a, b, c});
  return extreme_of_numbers<true>(most == a ? b : a, most == a || most == b ? c : b);
}

/// A result that gives the true one when it is rounded again to a half.
float fma_to_odd(float a, float b, float c) { return round_to_odd(sum_to_odd(double{a} * b, c)); }

float without_subnormal(float a) {
  return std::fabs(a) < std::numeric_limits<float>::min() ? std::copysign(0.0F, a) : a;
}

/// gfx90a has these. They round the product, and know no subnormals.
void add_unfused_products(VectorTable& table) {
  add_forms(table, "v_mad v_mac v_madak v_madmk", "_f32", VectorOperation{[](float a, float b, float c) {
                                                            return without_subnormal(a * b) + c;
                                                          }}.form(kFlushesSingles));
  table.add(
      "v_mad_legacy_f32",
      [](float a, float b, float c) { return (a == 0 || b == 0 ? 0 : without_subnormal(a * b)) + c; },
      kFlushesSingles);
}

/// The face of a cube that a direction points to, the two coordinates on it, and twice the major axis.
std::array<float, 4> cube_map(float x, float y, float z) {
  if (std::fabs(z) >= std::fabs(x) && std::fabs(z) >= std::fabs(y))
    return {z < 0 ? 5.0F : 4.0F, z < 0 ? -x : x, -y, 2 * z};
  if (std::fabs(y) >= std::fabs(x)) return {y < 0 ? 3.0F : 2.0F, x, y < 0 ? -z : z, 2 * y};
  return {x < 0 ? 1.0F : 0.0F, x < 0 ? z : -z, -y, 2 * x};
}

void add_cube_maps(VectorTable& table) {
  const VectorOperation part{[](float x, float y, float z, Immediate which) {
    const float chosen = cube_map(x, y, z)[which.value];
    return chosen != chosen ? quieted(chosen) : chosen;
  }};
  U32 which = 0;
  for (const std::string name : {"id", "sc", "tc", "ma"})
    table.add("v_cube" + name + "_f32", part).immediate(which++);
}

void add_fused_products(VectorTable& table) {
  constexpr std::string_view kStems =
      "v_fma v_fmac v_fmaak v_fmamk v_dual_fmac v_dual_fmaak v_dual_fmamk v_pk_fma v_pk_fmac s_fmac s_fmaak "
      "s_fmamk";
  const VectorOperation single{[](float a, float b, float c) { return std::fma(a, b, c); }};
  add_forms(table, kStems, "_f32", single);
  add_forms(table, kStems, "_f16", VectorOperation{[](float a, float b, float c) {
                                     return round_to_odd(double{a} * b + c);
                                   }}.on_halves());
  add_forms(table, "v_fma v_fmac", "_f64", {[](double a, double b, double c) { return std::fma(a, b, c); }});
  table.add("v_fma_mix_f32", single).form(kMixesPrecision);
  const VectorOperation to_odd = VectorOperation{[](float a, float b, float c) {
                                   return fma_to_odd(a, b, c);
                                 }}.gives(ValueType::Float16);
  table.add("v_fma_mixlo_f16", to_odd).form(kMixesPrecision);
  table.add("v_fma_mixhi_f16", to_odd).form(kMixesPrecision | kWritesHighHalf);
  // Under the rules of DirectX 9, zero times anything is zero.
  table.add("v_mul_legacy_f32 v_mul_dx9_zero_f32 v_dual_mul_dx9_zero_f32",
            [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; });
  add_forms(table, "v_fma v_fmac", "_dx9_zero_f32",
            {[](float a, float b, float c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); }});
}

}  // namespace

void add_float_operations(VectorTable& table) {
  add_arithmetic<float>(table);
  add_arithmetic<double>(table);
  add_fused_products(table);
  add_unfused_products(table);
  add_cube_maps(table);
  add_narrow(table, "v_sub v_dual_sub s_sub", [](float a, float b) { return a - b; });
  add_narrow(table, "v_subrev v_dual_subrev", [](float a, float b) { return b - a; });

  add_extremes_of_three<false, false>(table, "v_min3 v_min3_num", "v_minimum3 v_pk_minimum3");
  add_extremes_of_three<true, true>(table, "v_max3 v_max3_num", "v_maximum3 v_pk_maximum3");
  add_extremes_of_three<false, true>(table, "v_minmax v_minmax_num", "v_minimummaximum");
  add_extremes_of_three<true, false>(table, "v_maxmin v_maxmin_num", "v_maximumminimum");
  add_narrow(table, "v_med3 v_med3_num",
             [](float a, float b, float c, Mode mode) { return median(a, b, c, mode.is_ieee()); });

  add_narrow(table, "v_exp v_s_exp", [](float a) { return std::exp2(a); }, kApproximates | kFlushesSingles);
  add_narrow(table, "v_log v_s_log", [](float a) { return std::log2(a); }, kApproximates | kFlushesSingles);
  add_narrow(table, "v_sin", [](float turns) { return sine_of_turns(turns); }, kApproximates);
  add_narrow(
      table, "v_cos", [](float turns) { return sine_of_turns(turns - std::nearbyint(turns) + 0.25); },
      kApproximates);

  table.add("v_fract_f16", [](float a) { return fraction_of(a, 1 - 0x1p-11F); }).on_halves();
  table.add("v_fract_f32", [](float a) { return fraction_of(a, 1 - 0x1p-24F); });
  table.add("v_fract_f64", [](double a) { return fraction_of(a, 1 - 0x1p-53); });
  const VectorOperation& exponent = table.add("v_frexp_exp_i32_f32", [](float a) { return exponent_of(a); });
  table.add("v_frexp_exp_i16_f16", exponent).on_halves().gives(ValueType::Int16);
  table.add("v_frexp_exp_i32_f64", [](double a) { return exponent_of(a); });
  table.add("v_ldexp_f16", [](float a, I16 by) { return scale_by(a, std::clamp<I32>(by, -60, 60)); })
      .on_halves();
  table.add("v_ldexp_f32", [](float a, I32 by) { return scale_by(a, by); });
  table.add("v_ldexp_f64", [](double a, I32 by) { return std::ldexp(a, by); });
}

}  // namespace kg::amdgcn
