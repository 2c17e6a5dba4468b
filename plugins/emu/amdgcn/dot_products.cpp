// What the dot products of packed elements compute.
#include "emu/amdgcn/vector_operation.hpp"
#include "emu/common/bits.hpp"

namespace kg::amdgcn {
namespace {

/// Applies op_sel and neg to source 0 or 1 of a dot product of pairs.
U32 selected_pair(U32 pair, U32 modifiers, unsigned source) {
  const auto bit = [=](unsigned first) { return modifiers >> (first + source) & 1; };
  return pack_halves(pair >> 16 * bit(kDotSwapsLow), pair >> 16 * (1 - bit(kDotSwapsHigh))) ^
         (bit(kDotNegatesLow) << 15 | bit(kDotNegatesHigh) << 31);
}

/// Bits 0 and 1 of `signs` say whether the elements of `a` and of `b` are signed.
template <U32 Width, class Sum>
Sum integer_dot(U32 a, U32 b, U32 signs) {
  constexpr U32 kSign = 1U << (Width - 1);
  const U32 a_sign = (signs & 1) * kSign, b_sign = (signs >> 1 & 1) * kSign;
  if constexpr (Width == 16) {
    a = selected_pair(a, signs, 0);
    b = selected_pair(b, signs, 1);
  }
  Sum sum = 0;
#pragma GCC unroll 8
  for (U32 first = 0; first < 32; first += Width) {
    const auto element = [=](U32 bits, U32 sign) {
      return static_cast<Sum>(static_cast<I32>(((bits >> first & (2 * kSign - 1)) ^ sign) - sign));
    };
    sum += element(a, a_sign) * element(b, b_sign);
  }
  return sum;
}

template <U32 Width>
void add_integer_dots(VectorTable& table, const std::string& count, const std::string& bits) {
  const VectorOperation wrapping = VectorOperation{[](U32 a, U32 b, U32 c, Immediate signs) {
                                     return integer_dot<Width, U32>(a, b, signs.value) + c;
                                   }}.form(kDotProduct);
  const LaneFunction signed_clamp = [](U32 a, U32 b, I32 c, Immediate signs) {
    return saturate<I32>(integer_dot<Width, I64>(a, b, signs.value) + c);
  };
  const std::string stem = "v_dot" + count;
  table.add(stem + "_i32_i" + bits, wrapping).immediate(3).clamped(signed_clamp);
  table.add(stem + "c_i32_i" + bits, wrapping).immediate(3).form(kAccumulates);
  table.add(stem + "_i32_iu" + bits, wrapping).form(kChoosesSigns).clamped(signed_clamp);
  table.add(stem + "_u32_u" + bits, wrapping).clamped([](U32 a, U32 b, U32 c, Immediate signs) {
    return saturate<U32>(integer_dot<Width, I64>(a, b, signs.value) + c);
  });
}

/// Rounded to odd, so that the rounding to the result's type is the only one that counts.
double sum_of_three(double a, double b, double c) {
  const double sum = a + b + c, error = error_of_sum(a, b) + error_of_sum(a + b, c);
  return std::fabs(error) > 0 ? sum_to_odd(sum, error) : sum;
}

double half_dot(U32 a, U32 b, float c) {
  return sum_of_three(double{from_half(a)} * from_half(b), double{from_half(a >> 16)} * from_half(b >> 16),
                      c);
}
double bfloat_dot(U32 a, U32 b, float c) {
  return sum_of_three(double{from_bfloat(a)} * from_bfloat(b),
                      double{from_bfloat(a >> 16)} * from_bfloat(b >> 16), c);
}

void add_float_dots(VectorTable& table) {
  using enum ValueType;
  constexpr VectorForm kForms = kDotProduct | kRoundsToNearest;
  const VectorOperation& halves =
      table
          .add(
              "v_dot2_f32_f16",
              [](U32 a, U32 b, float c, Immediate how) {
                return static_cast<float>(
                    half_dot(selected_pair(a, how.value, 0), selected_pair(b, how.value, 1), c));
              },
              kForms)
          .takes({HalfPair, HalfPair});
  const VectorOperation& bfloats =
      table
          .add(
              "v_dot2_f32_bf16",
              [](U32 a, U32 b, float c, Immediate how) {
                return static_cast<float>(
                    bfloat_dot(selected_pair(a, how.value, 0), selected_pair(b, how.value, 1), c));
              },
              kForms)
          .takes({BfloatPair, BfloatPair});
  table.add("v_dot2c_f32_f16 v_dot2acc_f32_f16 v_dual_dot2acc_f32_f16", halves).form(kAccumulates);
  table.add("v_dot2c_f32_bf16 v_dual_dot2acc_f32_bf16", bfloats).form(kAccumulates);
  table.add(
           "v_dot2_f16_f16", [](U32 a, U32 b, float c) { return round_to_odd(half_dot(a, b, c)); }, kForms)
      .takes({HalfPair, HalfPair})
      .on_halves();
  table
      .add(
          "v_dot2_bf16_bf16",
          [](U32 a, U32 b, U16 c) -> U16 {
            return to_bfloat(round_to_odd(bfloat_dot(a, b, from_bfloat(c))));
          },
          kForms)
      .takes({BfloatPair, BfloatPair, Bfloat16});

  // Bits 0 and 1 of the Immediate say whether `a` and `b` are bf8.
  const VectorOperation small{[](U32 a, U32 b, float c, Immediate formats) {
    const SmallFloat &of_a = (formats.value & 1) != 0 ? kBf8 : kFp8,
                     &of_b = (formats.value & 2) != 0 ? kBf8 : kFp8;
    double sum = -0.0;  // The products come first, so that a small `c` outlasts two that cancel.
    for (U32 first = 0; first < 32; first += 8)
      sum += double{of_a.decode(a >> first & 0xFF)} * of_b.decode(b >> first & 0xFF);
    return static_cast<float>(sum + c);
  }};
  U32 formats = 0;
  for (const std::string types : {"fp8_fp8", "bf8_fp8", "fp8_bf8", "bf8_bf8"})
    table.add("v_dot4_f32_" + types, small).form(kForms).immediate(formats++);
}

}  // namespace

void add_dot_products(VectorTable& table) {
  add_integer_dots<16>(table, "2", "16");
  add_integer_dots<8>(table, "4", "8");
  add_integer_dots<4>(table, "8", "4");
  add_float_dots(table);
}

}  // namespace kg::amdgcn
