// How an NVIDIA card treats floats: what it flushes, what it clamps, and its one NaN.
#pragma once

#include "emu/ptx/instructions/lane_function.hpp"

namespace kg::ptx {

inline constexpr U32 kSingleNan = 0x7FFFFFFF, kHalfNan = 0x7FFF;

/// `flushes` is a mask, as in LaneModifiers.
inline float flushed(U32 flushes, float value) {
  const U32 bits = bits_of(value);
  return as_float(bits & ~(truth((bits & 0x7F800000) == 0) & flushes & 0x7FFFFFFF));
}
inline double flushed(U32, double value) { return value; }

/// With .sat, a result is clamped from +0 to 1. With .relu, it is not negative.
template <class Float>
Float clamped(LaneModifiers modifiers, Float value) {
  const Float positive = value > 0 ? value : 0, unit = positive < 1 ? positive : 1;
  const Float rectified = value <= 0 ? 0 : value;
  return modifiers.saturates != 0 ? unit : modifiers.relu != 0 ? rectified : value;
}

inline float finished(LaneModifiers modifiers, float value) {
  const float result = clamped(modifiers, flushed(modifiers.flushes, value));
  return as_float(result != result ? kSingleNan : bits_of(result));
}

/// The two 16-bit formats. `read` takes the low half of a register.
struct Half {
  static U32 flush(U32 flushes, U32 bits) { return bits & ~(truth((bits & 0x7C00) == 0) & flushes & 0x7FFF); }
  static float read(U32 flushes, U32 bits) { return from_half(flush(flushes, bits)); }
  static U32 rounded(float value) { return value != value ? kHalfNan : to_half(value); }
  /// What is smaller stays below the normal numbers when it is rounded to the format's precision.
  static constexpr float kLeastNormal = 0x1p-14F * (1 - 0x1p-12F);
};

struct Bfloat {
  static U32 flush(U32 flushes, U32 bits) { return bits & ~(truth((bits & 0x7F80) == 0) & flushes & 0x7FFF); }
  static float read(U32 flushes, U32 bits) { return from_bfloat(flush(flushes, bits)); }
  static U32 rounded(float value) { return value != value ? kHalfNan : to_bfloat(value); }
  static constexpr float kLeastNormal = 0x1p-126F * (1 - 0x1p-9F);
};

/// Applies a function of floats to both halves of its sources. A scalar's upper half is then rubbish.
template <class Format, auto Function, class... Bits>
[[gnu::always_inline]] inline U32 on_halves(LaneModifiers modifiers, Bits... sources) {
  const auto one = [&](int shift) {
    const float result = Function(modifiers, Format::read(modifiers.flushes, sources >> shift)...);
    const U32 dropped = truth(std::fabs(result) < Format::kLeastNormal) & modifiers.flushes & 0x7FFF;
    return Format::rounded(clamped(modifiers, result)) & ~dropped;
  };
  return one(0) | one(16) << 16;
}

/// A NaN of 64 bits keeps its payload. Of the sources that are NaN, the last one's goes to the result.
template <class... Doubles>
double with_payload(double result, Doubles... sources) {
  constexpr U64 kDoubleNan = 0xFFF8000000000000, kQuietBit = U64{1} << 51;
  U64 nan = kDoubleNan;
  ((nan = sources != sources ? to_stored(sources) | kQuietBit : nan), ...);
  return result != result ? from_stored<double>(nan) : result;
}

inline double fused_doubles(double a, double b, double c) { return with_payload(std::fma(a, b, c), a, c, b); }

inline bool is_half(Type type) { return type.bits == 16 && !type.is_integer(); }

/// Calls `choose(Half{})` or `choose(Bfloat{})`.
template <class Choose>
Execute for_half(Type type, const Choose& choose) {
  Decoding::require(is_half(type));
  return type.kind == Type::Kind::Float ? choose(Half{}) : choose(Bfloat{});
}

}  // namespace kg::ptx
