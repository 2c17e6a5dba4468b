// What the conversions between integers and floats of each width compute.
#include "emu/amdgcn/float_rules.hpp"
#include "emu/amdgcn/vector_operation.hpp"
#include "emu/common/bits.hpp"

namespace kg::amdgcn {
namespace {

/// Toward zero. A value out of range gives the nearest end of it, and NaN gives 0.
template <class Integer>
Integer to_integer(double value) {
  using Limits = std::numeric_limits<Integer>;
  const double least = Limits::min(), most = Limits::max();
  return static_cast<Integer>(value > least ? (value < most ? value : most) : value == value ? least : 0);
}

/// A value of [-1, 1] or [0, 1], over the whole range of the type.
template <class Integer>
U32 to_normalised(float value) {
  constexpr double kMost = std::numeric_limits<Integer>::max();
  return static_cast<U16>(to_integer<Integer>(std::nearbyint(std::max(value * kMost, -kMost))));
}

U32 flushed_half(U32 half, Mode mode) {
  return mode.flushes_results(ValueType::Float16) && (half & 0x7C00) == 0 ? half & 0x8000 : half;
}

U32 half_toward_zero(float value, Mode mode) {
  return flushed_half(to_half(value, Rounding::TowardZero), mode);
}

U32 nearest_half(float value, Mode mode) {
  const U32 half = to_half(value);
  const bool overflows = ((half & 0x7FFF) == 0x7C00) & std::isfinite(value);
  return flushed_half(half - ((overflows & mode.saturates_narrow_floats()) ? 1 : 0), mode);
}

/// The bits that a half had before it was widened.
U32 same_half(float half) { return to_half(half) & ~(is_signalling(half) ? 0x200U : 0); }

float clamped(float value, Mode mode) {
  return value != value && !mode.clamps_nan_to_zero() ? value : value > 0 ? std::min(value, 1.0F) : 0;
}

template <U32 (*Narrow)(float, Mode)>
VectorOperation packing_halves() {
  return VectorOperation{
      [](float a, float b, Mode mode) { return pack_halves(Narrow(a, mode), Narrow(b, mode)); }}
      .clamped([](float a, float b, Mode mode) {
        return pack_halves(Narrow(clamped(a, mode), mode), Narrow(clamped(b, mode), mode));
      });
}

/// Unlike the other conversions, these two give a NaN the end of the range that its sign points to.
I32 whole_or_saturated(double whole) {
  return to_integer<I32>(whole != whole ? std::copysign(INFINITY, whole) : whole);
}

void add_plain_conversions(VectorTable& table) {
  using enum ValueType;
  const auto add_with_scalar = [&](const std::string& name, const VectorOperation& operation) {
    table.add("v_" + name, operation);
    table.add("s_" + name, operation).form(kWritesScalar);
  };
  // Halves are widened when they are fetched, and narrowed when they are written.
  const LaneFunction same = [](float a) { return a; };
  const LaneFunction quieting = [](float a) { return a != a ? as_float(bits_of(a) | 0x400000) : a; };
  add_with_scalar("cvt_f16_f32", VectorOperation{same}.gives(Float16));
  add_with_scalar("cvt_f32_f16", VectorOperation{quieting}.takes({Float16}));
  table.add("s_cvt_hi_f32_f16", quieting, kWritesScalar | kReadsHighHalf).takes({Float16});
  table
      .add("v_cvt_f32_bf16",
           [](U32 a, Mode mode) {
             return from_bfloat(mode.flushes_inputs(Float32) && (a & 0x7F80) == 0 ? a & 0x8000 : a);
           })
      .takes({Bfloat16});
  table.add("v_cvt_f32_f64", [](double a) { return static_cast<float>(a); });
  table.add("v_cvt_f64_f32", [](float a) { return double{a}; });

  add_with_scalar("cvt_f32_i32", {[](I32 a) { return static_cast<float>(a); }});
  add_with_scalar("cvt_f32_u32", {[](U32 a) { return static_cast<float>(a); }});
  table.add("v_cvt_f64_i32", [](I32 a) { return static_cast<double>(a); });
  table.add("v_cvt_f64_u32", [](U32 a) { return static_cast<double>(a); }, kRoundsToNearest);
  table.add("v_cvt_f16_i16", [](I16 a) { return static_cast<float>(a); }).on_halves();
  table.add("v_cvt_f16_u16", [](U16 a) { return static_cast<float>(a); }).on_halves();
  const VectorOperation from_byte{
      [](U32 a, Immediate first) { return static_cast<float>(static_cast<I32>(a >> first.value & 0xFF)); }};
  for (U32 byte = 0; byte < 4; ++byte)
    table.add("v_cvt_f32_ubyte" + std::to_string(byte), from_byte).immediate(8 * byte);
  table.add("v_cvt_off_f32_i4", [](I32 a) { return static_cast<float>(bit_field(a, 0, 4)) / 16; });

  // Each saturates anyway, so clamp changes nothing.
  const auto saturating = [](const LaneFunction& function) {
    return VectorOperation{function}.clamped(function);
  };
  add_with_scalar("cvt_i32_f32", saturating([](float a) { return to_integer<I32>(a); }));
  add_with_scalar("cvt_u32_f32", saturating([](float a) { return to_integer<U32>(a); }));
  table.add("v_cvt_i32_f64", saturating([](double a) { return to_integer<I32>(a); }));
  table.add("v_cvt_u32_f64", saturating([](double a) { return to_integer<U32>(a); }));
  table.add("v_cvt_i16_f16", saturating([](float a) { return to_integer<I16>(a); })).on_halves();
  table.add("v_cvt_u16_f16", saturating([](float a) { return to_integer<U16>(a); })).on_halves();
  table.add("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32",
            [](float a) { return whole_or_saturated(std::floor(a)); });
  table.add("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32",
            [](float a) { return whole_or_saturated(std::floor(a + 0.5)); });
  table.add("v_cvt_i32_i16", [](I16 a) { return I32{a}; });
  table.add("v_cvt_u32_u16", [](U16 a) { return U32{a}; });
}

float round_to_whole(float value, Rounding rounding) {
  return rounding == Rounding::Nearest ? std::nearbyint(value)
         : rounding == Rounding::Up    ? std::ceil(value)
         : rounding == Rounding::Down  ? std::floor(value)
                                       : std::trunc(value);
}

template <class Integer>
void add_normalising_conversions(VectorTable& table, const std::string& type) {
  const VectorOperation pair{
      [](float a, float b) { return pack_halves(to_normalised<Integer>(a), to_normalised<Integer>(b)); }};
  for (const std::string stem : {"v_cvt_pknorm_", "v_cvt_pk_norm_"}) {
    table.add(stem + type + "_f32", pair);
    table.add(stem + type + "_f16", pair).on_halves();
  }
  table.add("v_cvt_norm_" + type + "_f16", [](float a) -> U16 { return to_normalised<Integer>(a); })
      .on_halves();
}

void add_packing_conversions(VectorTable& table) {
  using enum ValueType;
  table
      .add("v_pack_b32_f16",
           [](float a, float b, Mode mode) {
             return pack_halves(flushed_half(same_half(a), mode), flushed_half(same_half(b), mode));
           })
      .on_halves();
  table.add("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", packing_halves<half_toward_zero>());
  table.add("s_cvt_pk_rtz_f16_f32", packing_halves<half_toward_zero>()).form(kWritesScalar);
  table.add("v_cvt_pk_f16_f32", packing_halves<nearest_half>());
  table.add("v_cvt_pk_bf16_f32", [](float a, float b) { return pack_halves(to_bfloat(a), to_bfloat(b)); });
  table.add("v_cvt_pk_i16_i32", [](I32 a, I32 b) { return pack_halves(saturate<I16>(a), saturate<I16>(b)); });
  table.add("v_cvt_pk_u16_u32", [](U32 a, U32 b) { return pack_halves(saturate<U16>(a), saturate<U16>(b)); });
  table.add("v_cvt_pk_i16_f32",
            [](float a, float b) { return pack_halves(to_integer<I16>(a), to_integer<I16>(b)); });
  table.add("v_cvt_pk_u16_f32",
            [](float a, float b) { return pack_halves(to_integer<U16>(a), to_integer<U16>(b)); });
  add_normalising_conversions<I16>(table, "i16");
  add_normalising_conversions<U16>(table, "u16");
  table.add("v_cvt_pk_u8_f32", [](float a, U32 byte, U32 into, Mode mode) {
    const U32 value = to_integer<U8>(round_to_whole(a, mode.rounding(Float32)));
    return (into & ~(0xFFU << (byte & 3) * 8)) | value << (byte & 3) * 8;
  });
  table.add("v_sat_pk_u8_i16",
            [](I32 a) -> U16 { return saturate<U8>(bit_field(a, 0, 16)) | saturate<U8>(a >> 16) << 8; });
}

/// The Immediate of an 8-bit conversion is 0 for fp8 and 1 for bf8. The arch says which family they are of.
const SmallFloat& format_of(Mode mode, Immediate which) { return which.value == 0 ? mode.fp8() : mode.bf8(); }

[[gnu::noinline]] U32 to_small(const SmallFloat& format, double value, Mode mode, double dither = -1) {
  return format.encode(value, mode.saturates_narrow_floats(), dither);
}
[[gnu::noinline]] float from_small(const SmallFloat& format, U32 bits) {
  return format.decode(bits & (2 * format.sign_bit() - 1));
}

U64 pack_floats(float low, float high) { return bits_of(low) | U64{bits_of(high)} << 32; }

void add_8_bit_conversions(VectorTable& table) {
  const auto add = [&](const std::string& before, const std::string& after, const LaneFunction& function,
                       VectorForm forms) {
    table.add(before + "fp8" + after, function, forms).immediate(0);
    table.add(before + "bf8" + after, function, forms).immediate(1);
  };
  add(
      "v_cvt_f32_", "",
      [](U32 a, Mode mode, Immediate which) { return from_small(format_of(mode, which), a); }, kReadsByte);
  const VectorOperation to_pair =
      VectorOperation{[](U16 a, Mode mode, Immediate which) {
        return pack_floats(from_small(format_of(mode, which), a), from_small(format_of(mode, which), a >> 8));
      }}.clamped([](U16 a, Mode mode, Immediate which) {
        const SmallFloat& format = format_of(mode, which);
        return pack_floats(clamped(from_small(format, a), mode), clamped(from_small(format, a >> 8), mode));
      });
  table.add("v_cvt_pk_f32_fp8", to_pair).immediate(0);
  table.add("v_cvt_pk_f32_bf8", to_pair).immediate(1);
  add(
      "v_cvt_pk_", "_f32",
      [](float a, float b, Mode mode, Immediate which) -> U16 {
        return to_small(format_of(mode, which), a, mode) | to_small(format_of(mode, which), b, mode) << 8;
      },
      kKeepsOtherHalf);
}

U32 to_stochastic(const SmallFloat& format, float value, U32 random, Mode mode) {
  return to_small(format, value, mode, dither_of(random, 23 - format.fraction_bits));
}

void add_stochastic_conversions(VectorTable& table) {
  const VectorOperation to_byte{[](float a, U32 random, Mode mode, Immediate which) {
    return to_stochastic(format_of(mode, which), a, random, mode);
  }};
  table.add("v_cvt_sr_fp8_f32", to_byte).form(kWritesByte).immediate(0);
  table.add("v_cvt_sr_bf8_f32", to_byte).form(kWritesByte).immediate(1);
  table.add(
      "v_cvt_sr_f16_f32",
      [](float a, U32 random, Mode mode) -> U16 {
        return flushed_half(to_stochastic(kHalf, a, random, mode), mode);
      },
      kKeepsOtherHalf);
  table.add(
      "v_cvt_sr_bf16_f32",
      [](float a, U32 random, Mode mode) -> U16 { return to_stochastic(kBfloat, a, random, mode); },
      kKeepsOtherHalf);
}

}  // namespace

void add_conversions(VectorTable& table) {
  add_plain_conversions(table);
  add_packing_conversions(table);
  add_8_bit_conversions(table);
  add_stochastic_conversions(table);
}

}  // namespace kg::amdgcn
