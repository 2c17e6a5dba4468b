// What the conversions between integers and floats of each width compute.
#include "emu/amdgcn/bits.hpp"
#include "emu/amdgcn/vector_operation.hpp"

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

U32 half_toward_zero(float value, Mode mode) {
  const U32 half = to_half(value, Rounding::TowardZero);
  return mode.flushes_results(ValueType::Float16) && (half & 0x7C00) == 0 ? half & 0x8000 : half;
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
  table.add("s_cvt_hi_f32_f16", [](U32 a) { return from_half(a >> 16); }, kWritesScalar);
  table.add("v_cvt_f32_bf16", [](U32 a) { return a << 16; }).takes({Bfloat16});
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
  table.add("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32", [](float a) { return to_integer<I32>(std::floor(a)); });
  table.add("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32",
            [](float a) { return to_integer<I32>(std::floor(a + 0.5)); });
  table.add("v_cvt_i32_i16", [](I16 a) { return I32{a}; });
  table.add("v_cvt_u32_u16", [](U16 a) { return U32{a}; });
}

void add_packing_conversions(VectorTable& table) {
  using enum ValueType;
  table.add("v_pack_b32_f16", [](float a, float b) { return pack_halves(to_half(a), to_half(b)); })
      .on_halves();
  const VectorOperation& toward_zero =
      table.add("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", [](float a, float b, Mode mode) {
        return pack_halves(half_toward_zero(a, mode), half_toward_zero(b, mode));
      });
  table.add("s_cvt_pk_rtz_f16_f32", toward_zero).form(kWritesScalar);
  table.add("v_cvt_pk_f16_f32", [](float a, float b) { return pack_halves(to_half(a), to_half(b)); });
  table.add("v_cvt_pk_bf16_f32", [](float a, float b) { return pack_halves(to_bfloat(a), to_bfloat(b)); });
  table.add("v_cvt_pk_i16_i32", [](I32 a, I32 b) { return pack_halves(saturate<I16>(a), saturate<I16>(b)); });
  table.add("v_cvt_pk_u16_u32", [](U32 a, U32 b) { return pack_halves(saturate<U16>(a), saturate<U16>(b)); });
  table.add("v_cvt_pk_i16_f32",
            [](float a, float b) { return pack_halves(to_integer<I16>(a), to_integer<I16>(b)); });
  table.add("v_cvt_pk_u16_f32",
            [](float a, float b) { return pack_halves(to_integer<U16>(a), to_integer<U16>(b)); });
  table.add("v_cvt_pknorm_i16_f32 v_cvt_pk_norm_i16_f32",
            [](float a, float b) { return pack_halves(to_normalised<I16>(a), to_normalised<I16>(b)); });
  table.add("v_cvt_pknorm_u16_f32 v_cvt_pk_norm_u16_f32",
            [](float a, float b) { return pack_halves(to_normalised<U16>(a), to_normalised<U16>(b)); });
  table.add("v_cvt_pk_u8_f32", [](float a, U32 byte, U32 into) {
    return (into & ~(0xFFU << (byte & 3) * 8)) | U32{to_integer<U8>(std::nearbyint(a))} << (byte & 3) * 8;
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

U64 pack_floats(double low, double high) {
  return bits_of(static_cast<float>(low)) | U64{bits_of(static_cast<float>(high))} << 32;
}

void add_8_bit_conversions(VectorTable& table) {
  const auto add = [&](const std::string& before, const std::string& after, const LaneFunction& function,
                       VectorForm forms) {
    table.add(before + "fp8" + after, function, forms).immediate(0);
    table.add(before + "bf8" + after, function, forms).immediate(1);
  };
  add(
      "v_cvt_f32_", "",
      [](U32 a, Mode mode, Immediate which) { return from_small(format_of(mode, which), a); }, kReadsByte);
  add(
      "v_cvt_pk_f32_", "",
      [](U16 a, Mode mode, Immediate which) {
        return pack_floats(from_small(format_of(mode, which), a), from_small(format_of(mode, which), a >> 8));
      },
      0);
  add(
      "v_cvt_pk_", "_f32",
      [](float a, float b, Mode mode, Immediate which) -> U16 {
        return to_small(format_of(mode, which), a, mode) | to_small(format_of(mode, which), b, mode) << 8;
      },
      kKeepsOtherHalf);
  add(
      "v_cvt_sr_", "_f32",
      [](float a, U32 random, Mode mode, Immediate which) {
        return to_small(format_of(mode, which), a, mode, random * 0x1p-32);
      },
      kWritesByte);
}

/// Only the exponent of a scale counts, as in the E8M0 of the microscaling formats.
double scale_of(U32 bits) {
  const U64 exponent = bits >> 23 & 0xFF;
  return exponent == 0xFF ? NAN : std::bit_cast<double>((exponent + 1023 - 127) << 52);
}

/// Here the Immediate may also be 2, for fp4.
const SmallFloat& scaled_format(Immediate which) {
  return which.value == 0 ? kFp8 : which.value == 1 ? kBf8 : kFp4;
}
unsigned bits_in(Immediate which) { return which.value == 2 ? 4 : 8; }

double scaled_element(U32 bits, unsigned index, U32 scale, Immediate which) {
  return from_small(scaled_format(which), bits >> index * bits_in(which)) * scale_of(scale);
}

U32 scaled_pair(float low, float high, U32 scale, Mode mode, Immediate which) {
  return to_small(scaled_format(which), low / scale_of(scale), mode) |
         to_small(scaled_format(which), high / scale_of(scale), mode) << bits_in(which);
}

/// gfx950's conversions with a scale.
void add_scaled_conversions(VectorTable& table) {
  using enum ValueType;
  const LaneFunction to_floats = [](U32 a, U32 scale, Immediate which) {
    return pack_floats(scaled_element(a, 0, scale, which), scaled_element(a, 1, scale, which));
  };
  const LaneFunction to_halves = [](U32 a, U32 scale, Immediate which) {
    return pack_halves(to_half(round_to_odd(scaled_element(a, 0, scale, which))),
                       to_half(round_to_odd(scaled_element(a, 1, scale, which))));
  };
  const LaneFunction to_bfloats = [](U32 a, U32 scale, Immediate which) {
    return pack_halves(to_bfloat(round_to_odd(scaled_element(a, 0, scale, which))),
                       to_bfloat(round_to_odd(scaled_element(a, 1, scale, which))));
  };
  const LaneFunction to_float = [](U32 a, U32 scale, Immediate which) {
    return static_cast<float>(scaled_element(a, 0, scale, which));
  };
  const LaneFunction from_floats = [](float a, float b, U32 scale, Mode mode, Immediate which) {
    return scaled_pair(a, b, scale, mode, which);
  };
  const LaneFunction from_halves = [](U32 a, U32 scale, Mode mode, Immediate which) {
    return scaled_pair(from_half(a), from_half(a >> 16), scale, mode, which);
  };
  const LaneFunction from_bfloats = [](U32 a, U32 scale, Mode mode, Immediate which) {
    return scaled_pair(from_bfloat(a), from_bfloat(a >> 16), scale, mode, which);
  };
  U32 which = 0;
  for (const std::string small : {"fp8", "bf8", "fp4"}) {
    // A pair of them is a half of a register, or for fp4 a byte.
    const bool is_byte = small == "fp4";
    const auto add = [&](const std::string& name, const LaneFunction& function) -> VectorOperation& {
      return table.add("v_cvt_scalef32_" + name, function).immediate(which);
    };
    for (const auto& [wide, function] :
         {std::pair("f32", to_floats), {"f16", to_halves}, {"bf16", to_bfloats}}) {
      add("pk_" + std::string(wide) + "_" + small, function)
          .takes({is_byte ? Uint32 : Uint16})
          .form(is_byte ? kReadsByte : 0);
    }
    for (const auto& [wide, function, type] : {std::tuple("f32", from_floats, Float32),
                                               {"f16", from_halves, HalfPair},
                                               {"bf16", from_bfloats, BfloatPair}}) {
      add("pk_" + small + "_" + wide, function)
          .takes({type})
          .gives(is_byte ? Uint32 : Uint16)
          .form(is_byte ? kWritesByte : kKeepsOtherHalf);
    }
    if (!is_byte) add("f32_" + small, to_float).form(kReadsByte);
    ++which;
  }
}

}  // namespace

void add_conversions(VectorTable& table) {
  add_plain_conversions(table);
  add_packing_conversions(table);
  add_8_bit_conversions(table);
  add_scaled_conversions(table);
}

}  // namespace kg::amdgcn
