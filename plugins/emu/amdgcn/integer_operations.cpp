// What the vector instructions on integers and bits compute.
#include "emu/amdgcn/vector_operation.hpp"
#include "emu/common/bits.hpp"

namespace kg::amdgcn {
namespace {

U32 low_24(U32 value) { return value & 0xFFFFFF; }
I32 signed_24(I32 value) { return bit_field(value, 0, 24); }
U32 distance(U32 a, U32 b) { return std::max(a, b) - std::min(a, b); }

/// The sum of the absolute differences of the fields of `Width` bits.
template <U32 Width>
U32 sum_of_distances(U32 a, U32 b) {
  U32 sum = 0;
  for (U32 first = 0; first < 32; first += Width)
    sum += distance(bit_field(a, first, Width), bit_field(b, first, Width));
  return sum;
}

/// A byte of `reference` that is 0 is left out.
U32 masked_sum_of_distances(U32 a, U32 reference) {
  U32 sum = 0;
  for (U32 first = 0; first < 32; first += 8) {
    const U32 byte = reference >> first & 0xFF;
    sum += byte != 0 ? distance(a >> first & 0xFF, byte) : 0;
  }
  return sum;
}

/// Adds to each 16 bits of `sums` the distance from `reference` to a window that moves a byte at a time.
template <U32 (*Distance)(U32, U32)>
U64 sliding_distances(U64 bytes, U32 reference, U64 sums) {
  U64 result = 0;
  for (U32 i = 0; i < 4; ++i)
    result |= ((Distance(bytes >> 8 * i, reference) + (sums >> 16 * i)) & 0xFFFF) << 16 * i;
  return result;
}

/// Byte `selector` of the two words, or a sign bit spread over a byte, or a constant.
U32 selected_byte(U32 high, U32 low, U32 selector) {
  const U32 byte = ((selector & 4) != 0 ? high : low) >> (selector & 3) * 8 & 0xFF;
  const U32 sign = (((selector & 2) != 0 ? high : low) >> ((selector & 1) * 16 + 15) & 1) * 0xFF;
  return selector < 8 ? byte : selector < 12 ? sign : selector == 12 ? 0 : 0xFF;
}

U32 apply_truth_table(U32 a, U32 b, U32 c, U32 table) {
  const auto entry = [=](U32 index) { return 0 - (table >> index & 1); };
  const auto by_c = [&](U32 index) { return (c & entry(index + 1)) | (~c & entry(index)); };
  const auto by_b = [&](U32 index) { return (b & by_c(index + 2)) | (~b & by_c(index)); };
  return (a & by_b(4)) | (~a & by_b(0));
}

U32 align_bits(U32 high, U32 low, U32 by) { return low >> by | high << 1 << (31 - by); }

/// A 16-bit operation, and its packed form if it has one.
void add_with_packed(VectorTable& table, std::string_view names, std::string_view packed,
                     const VectorOperation& operation) {
  table.add(names, operation);
  table.add(packed, operation).form(kPacked);
}

void add_moves_and_logic(VectorTable& table) {
  table.add("v_mov_b32 v_dual_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32",
            [](U32 a) { return a; });
  table.add("v_mov_b16", [](U16 a) { return a; });
  table.add("v_mov_b64", [](U64 a) { return a; });
  const VectorOperation& select =
      table.add("v_cndmask_b32", [](U32 a, U32 b, bool second) { return second ? b : a; });
  table.add("v_dual_cndmask_b32", select).form(kReadsVcc);
  table.add("v_cndmask_b16", select).takes({ValueType::Uint16, ValueType::Uint16}).gives(ValueType::Uint16);

  const auto add_both_widths = [&](std::string_view wide, std::string_view narrow,
                                   const LaneFunction& function, VectorForm forms = 0) {
    VectorOperation& on_halves = table.add(narrow, table.add(wide, function, forms)).gives(ValueType::Uint16);
    std::ranges::replace(on_halves.function.sources, ValueType::Uint32, ValueType::Uint16);
  };
  add_both_widths("v_and_b32 v_dual_and_b32", "v_and_b16", [](U32 a, U32 b) { return a & b; });
  add_both_widths("v_or_b32", "v_or_b16", [](U32 a, U32 b) { return a | b; });
  add_both_widths("v_xor_b32", "v_xor_b16", [](U32 a, U32 b) { return a ^ b; });
  add_both_widths("v_not_b32", "v_not_b16", [](U32 a) { return ~a; });
  add_both_widths(
      "v_bitop3_b32", "v_bitop3_b16",
      [](U32 a, U32 b, U32 c, Immediate truth) { return apply_truth_table(a, b, c, truth.value); },
      kHasTruthTable);
  table.add("v_xnor_b32", [](U32 a, U32 b) { return ~(a ^ b); });
  table.add("v_or3_b32", [](U32 a, U32 b, U32 c) { return a | b | c; });
  table.add("v_xor3_b32", [](U32 a, U32 b, U32 c) { return a ^ b ^ c; });
  table.add("v_and_or_b32", [](U32 a, U32 b, U32 c) { return (a & b) | c; });
  table.add("v_bfi_b32", [](U32 mask, U32 a, U32 b) { return (mask & a) | (~mask & b); });
  table.add("v_prng_b32", [](U32 a) { return next_random(a); });
}

void add_shifts_and_fields(VectorTable& table) {
  table.add("v_lshlrev_b32 v_dual_lshlrev_b32", [](U32 by, U32 a) { return a << (by & 31); });
  table.add("v_lshrrev_b32", [](U32 by, U32 a) { return a >> (by & 31); });
  table.add("v_ashrrev_i32", [](U32 by, I32 a) { return a >> (by & 31); });
  table.add("v_lshlrev_b64", [](U32 by, U64 a) { return a << (by & 63); });
  table.add("v_lshrrev_b64", [](U32 by, U64 a) { return a >> (by & 63); });
  table.add("v_ashrrev_i64", [](U32 by, I64 a) { return a >> (by & 63); });
  add_with_packed(table, "v_lshlrev_b16", "v_pk_lshlrev_b16",
                  {[](U16 by, U16 a) -> U16 { return a << (by & 15); }});
  add_with_packed(table, "v_lshrrev_b16", "v_pk_lshrrev_b16",
                  {[](U16 by, U16 a) -> U16 { return a >> (by & 15); }});
  add_with_packed(table, "v_ashrrev_i16", "v_pk_ashrrev_i16",
                  {[](U16 by, I16 a) { return static_cast<I16>(a >> (by & 15)); }});
  table.add("v_lshl_or_b32", [](U32 a, U32 by, U32 c) { return a << (by & 31) | c; });
  table.add("v_lshl_add_u32", [](U32 a, U32 by, U32 c) { return (a << (by & 31)) + c; });
  table.add("v_lshl_add_u64", [](U64 a, U32 by, U64 c) { return (a << (by & 7)) + c; });
  table.add("v_add_lshl_u32", [](U32 a, U32 b, U32 by) { return (a + b) << (by & 31); });
  table.add("v_alignbit_b32", [](U32 high, U32 low, U32 by) { return align_bits(high, low, by & 31); });
  table.add("v_alignbyte_b32", [](U32 high, U32 low, U32 by) { return align_bits(high, low, (by & 3) * 8); });
  table.add("v_perm_b32", [](U32 high, U32 low, U32 selectors) {
    const auto byte = [=](U32 first) { return selected_byte(high, low, selectors >> first & 0xFF) << first; };
    return byte(0) | byte(8) | byte(16) | byte(24);
  });
  table.add("v_bfe_u32",
            [](U32 a, U32 first, U32 width) { return a >> (first & 31) & ((1U << (width & 31)) - 1); });
  table.add("v_bfe_i32", [](I32 a, U32 first, U32 width) { return bit_field(a, first & 31, width & 31); });
  table.add("v_bfm_b32", [](U32 width, U32 first) { return ((1U << (width & 31)) - 1) << (first & 31); });
  table.add("v_bfrev_b32", [](U32 a) { return reverse_bits(a); });
  table.add("v_bcnt_u32_b32", [](U32 a, U32 b) { return std::popcount(a) + b; });
  table.add("v_ffbh_u32 v_clz_i32_u32", [](U32 a) { return leading_zeros(a); });
  table.add("v_ffbl_b32 v_ctz_i32_b32", [](U32 a) { return lowest_bit(a); });
  table.add("v_ffbh_i32 v_cls_i32", [](I32 a) { return leading_sign_bits(a); });
  table.add("v_mbcnt_lo_u32_b32", [](U32 mask, U32 b, LaneNumber lane) {
    return std::popcount(mask & ((U64{1} << lane.value) - 1)) + b;
  });
  table.add("v_mbcnt_hi_u32_b32", [](U32 mask, U32 b, LaneNumber lane) {
    return std::popcount(mask & ((U64{1} << lane.value) - 1) >> 32) + b;
  });
  table.add("v_ashr_pk_i8_i32", [](I32 a, I32 b, U32 by) -> U16 {
    return static_cast<U8>(saturate<I8>(a >> (by & 31))) | static_cast<U8>(saturate<I8>(b >> (by & 31))) << 8;
  });
  table.add("v_ashr_pk_u8_i32", [](I32 a, I32 b, U32 by) -> U16 {
    return saturate<U8>(a >> (by & 31)) | saturate<U8>(b >> (by & 31)) << 8;
  });
}

using Carried = WithCarry<U32>;

Carried add_carrying(U32 a, U32 b, U32 in) {
  return {a + b + in, ((a & b) | ((a | b) & ~(a + b + in))) >> 31 != 0};
}
Carried subtract_borrowing(U32 a, U32 b, U32 in) {
  return {a - b - in, ((~a & b) | ((~a | b) & (a - b - in))) >> 31 != 0};
}
Carried subtract_reversed(U32 a, U32 b, U32 in) { return subtract_borrowing(b, a, in); }

/// With clamp, a result that carries is `Limit`.
template <Carried (*Function)(U32, U32, U32), U32 Limit>
void add_with_carry_in(VectorTable& table, std::string_view names) {
  table.add(names, [](U32 a, U32 b, U32 in) { return Function(a, b, in); })
      .takes({ValueType::Uint32, ValueType::Uint32, ValueType::Mask})
      .clamped([](U32 a, U32 b, U32 in) {
        const Carried sum = Function(a, b, in);
        return Carried{sum.carry ? Limit : sum.value, sum.carry};
      });
}

void add_sums(VectorTable& table) {
  const LaneFunction add = [](U32 a, U32 b) { return a + b; }, subtract = [](U32 a, U32 b) { return a - b; };
  table.add("v_add_u32 v_add_nc_u32 v_dual_add_nc_u32", add).clamped([](U32 a, U32 b) {
    return a + std::min(b, ~a);
  });
  table.add("v_sub_u32 v_sub_nc_u32", subtract).clamped([](U32 a, U32 b) { return a - std::min(a, b); });
  table.add("v_subrev_u32 v_subrev_nc_u32", [](U32 a, U32 b) { return b - a; }).clamped([](U32 a, U32 b) {
    return b - std::min(a, b);
  });
  table.add("v_add_i32 v_add_nc_i32", add).clamped([](I32 a, I32 b) { return saturate<I32>(I64{a} + b); });
  table.add("v_sub_i32 v_sub_nc_i32", subtract).clamped([](I32 a, I32 b) {
    return saturate<I32>(I64{a} - b);
  });
  table.add("v_add3_u32", [](U32 a, U32 b, U32 c) { return a + b + c; });
  table.add("v_xad_u32", [](U32 a, U32 b, U32 c) { return (a ^ b) + c; });

  table.add("v_add_co_u32", [](U32 a, U32 b) { return Carried{a + b, a + b < a}; }).clamped([](U32 a, U32 b) {
    return Carried{a + std::min(b, ~a), a + b < a};
  });
  table.add("v_sub_co_u32", [](U32 a, U32 b) { return Carried{a - b, b > a}; }).clamped([](U32 a, U32 b) {
    return Carried{a - std::min(a, b), b > a};
  });
  table.add("v_subrev_co_u32", [](U32 a, U32 b) { return Carried{b - a, a > b}; }).clamped([](U32 a, U32 b) {
    return Carried{b - std::min(a, b), a > b};
  });
  add_with_carry_in<add_carrying, ~U32{0}>(table, "v_addc_co_u32 v_add_co_ci_u32");
  add_with_carry_in<subtract_borrowing, 0>(table, "v_subb_co_u32 v_sub_co_ci_u32");
  add_with_carry_in<subtract_reversed, 0>(table, "v_subbrev_co_u32 v_subrev_co_ci_u32");

  const VectorOperation add_16{[](U16 a, U16 b) -> U16 { return a + b; }},
      subtract_16{[](U16 a, U16 b) -> U16 { return a - b; }};
  add_with_packed(table, "v_add_u16 v_add_nc_u16", "v_pk_add_u16",
                  VectorOperation(add_16).clamped([](U16 a, U16 b) { return saturate<U16>(a + b); }));
  add_with_packed(table, "v_sub_u16 v_sub_nc_u16", "v_pk_sub_u16",
                  VectorOperation(subtract_16).clamped([](U16 a, U16 b) { return saturate<U16>(a - b); }));
  add_with_packed(table, "v_add_i16 v_add_nc_i16", "v_pk_add_i16",
                  VectorOperation(add_16)
                      .clamped([](I16 a, I16 b) { return saturate<I16>(a + b); })
                      .form(kKeepsOtherHalf));
  add_with_packed(table, "v_sub_i16 v_sub_nc_i16", "v_pk_sub_i16",
                  VectorOperation(subtract_16)
                      .clamped([](I16 a, I16 b) { return saturate<I16>(a - b); })
                      .form(kKeepsOtherHalf));
  table.add("v_subrev_u16", [](U16 a, U16 b) -> U16 { return b - a; }).clamped([](U16 a, U16 b) {
    return saturate<U16>(b - a);
  });

  table.add("v_sad_u8", [](U32 a, U32 b, U32 c) { return sum_of_distances<8>(a, b) + c; });
  table.add("v_sad_hi_u8", [](U32 a, U32 b, U32 c) { return (sum_of_distances<8>(a, b) << 16) + c; });
  table.add("v_sad_u16", [](U32 a, U32 b, U32 c) { return sum_of_distances<16>(a, b) + c; });
  table.add("v_sad_u32", [](U32 a, U32 b, U32 c) { return distance(a, b) + c; });
  table.add("v_msad_u8", [](U32 a, U32 b, U32 c) { return masked_sum_of_distances(a, b) + c; });
  table.add("v_qsad_pk_u16_u8",
            [](U64 a, U32 b, U64 c) { return sliding_distances<sum_of_distances<8>>(a, b, c); });
  table.add("v_mqsad_pk_u16_u8",
            [](U64 a, U32 b, U64 c) { return sliding_distances<masked_sum_of_distances>(a, b, c); });
  // The mean of each pair of bytes, which the low bit of the third rounds up.
  table.add("v_lerp_u8", [](U32 a, U32 b, U32 c) {
    return (a & b) + ((a ^ b) >> 1 & 0x7F7F7F7F) + ((a ^ b) & c & 0x01010101);
  });
}

void add_products(VectorTable& table) {
  table.add("v_mul_lo_u32", [](U32 a, U32 b) { return a * b; });
  table.add("v_mul_hi_u32", [](U32 a, U32 b) -> U32 { return U64{a} * b >> 32; });
  table.add("v_mul_hi_i32", [](I32 a, I32 b) -> U32 { return I64{a} * b >> 32; });
  table.add("v_mul_u32_u24", [](U32 a, U32 b) { return low_24(a) * low_24(b); }).clamped([](U32 a, U32 b) {
    return saturate<U32>(U64{low_24(a)} * low_24(b));
  });
  table.add("v_mul_i32_i24", [](I32 a, I32 b) { return static_cast<U32>(signed_24(a)) * signed_24(b); })
      .clamped([](I32 a, I32 b) { return saturate<I32>(I64{signed_24(a)} * signed_24(b)); });
  table.add("v_mul_hi_u32_u24", [](U32 a, U32 b) -> U32 { return U64{low_24(a)} * low_24(b) >> 32; });
  table.add("v_mul_hi_i32_i24", [](I32 a, I32 b) -> U32 { return I64{signed_24(a)} * signed_24(b) >> 32; });
  table.add("v_mad_u32_u24", [](U32 a, U32 b, U32 c) { return low_24(a) * low_24(b) + c; })
      .clamped([](U32 a, U32 b, U32 c) { return saturate<U32>(U64{low_24(a)} * low_24(b) + c); });
  table
      .add("v_mad_i32_i24",
           [](I32 a, I32 b, U32 c) { return static_cast<U32>(signed_24(a)) * signed_24(b) + c; })
      .clamped([](I32 a, I32 b, I32 c) { return saturate<I32>(I64{signed_24(a)} * signed_24(b) + c); });
  table.add("v_mad_u32_u16", [](U16 a, U16 b, U32 c) { return U32{a} * b + c; })
      .clamped([](U16 a, U16 b, U32 c) { return saturate<U32>(U64{a} * b + c); });
  table.add("v_mad_i32_i16", [](I16 a, I16 b, U32 c) { return a * b + c; }).clamped([](I16 a, I16 b, I32 c) {
    return saturate<I32>(I64{a} * b + c);
  });
  table.add("v_mad_u64_u32 v_mad_co_u64_u32", [](U32 a, U32 b, U64 c) {
    const U64 sum = U64{a} * b + c;
    return WithCarry<U64>{sum, sum < c};
  });
  // The carry is the sign of the 65-bit sum.
  table.add("v_mad_i64_i32 v_mad_co_i64_i32", [](I32 a, I32 b, I64 c) {
    const auto product = static_cast<U64>(I64{a} * b), sum = product + c;
    return WithCarry<U64>{sum, ((product & c) | ((product | c) & sum)) >> 63 != 0};
  });
  add_with_packed(table, "v_mul_lo_u16", "v_pk_mul_lo_u16", {[](U16 a, U16 b) -> U16 { return U32{a} * b; }});
  const VectorOperation multiply_add{[](U16 a, U16 b, U16 c) -> U16 { return U32{a} * b + c; }};
  add_with_packed(table, "v_mad_u16", "v_pk_mad_u16",
                  VectorOperation(multiply_add).clamped([](U16 a, U16 b, U16 c) {
                    return saturate<U16>(U32{a} * b + c);
                  }));
  add_with_packed(
      table, "v_mad_i16", "v_pk_mad_i16",
      VectorOperation(multiply_add).clamped([](I16 a, I16 b, I16 c) { return saturate<I16>(a * b + c); }));
  table.add("v_mad_legacy_u16 v_mad_legacy_i16",
            [](U16 a, U16 b, U16 c) { return (U32{a} * b + c) & 0xFFFF; });
}

template <class T>
void add_integer_extremes(VectorTable& table, const std::string& type) {
  const VectorOperation& least = table.add("v_min_" + type, [](T a, T b) { return std::min(a, b); });
  const VectorOperation& most = table.add("v_max_" + type, [](T a, T b) { return std::max(a, b); });
  table.add("v_min3_" + type, [](T a, T b, T c) { return std::min(std::min(a, b), c); });
  table.add("v_max3_" + type, [](T a, T b, T c) { return std::max(std::max(a, b), c); });
  table.add("v_med3_" + type,
            [](T a, T b, T c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); });
  if constexpr (sizeof(T) == 2) {
    table.add("v_pk_min_" + type, least).form(kPacked);
    table.add("v_pk_max_" + type, most).form(kPacked);
  } else {
    table.add("v_minmax_" + type, [](T a, T b, T c) { return std::max(std::min(a, b), c); });
    table.add("v_maxmin_" + type, [](T a, T b, T c) { return std::min(std::max(a, b), c); });
  }
}

}  // namespace

void add_integer_operations(VectorTable& table) {
  add_moves_and_logic(table);
  add_shifts_and_fields(table);
  add_sums(table);
  add_products(table);
  add_integer_extremes<I16>(table, "i16");
  add_integer_extremes<U16>(table, "u16");
  add_integer_extremes<I32>(table, "i32");
  add_integer_extremes<U32>(table, "u32");
}

}  // namespace kg::amdgcn
