// cvt.
#include "emu/ptx/instructions/float_formats.hpp"

namespace kg::ptx {
namespace {

/// In Modifiers::value, beside a number of bits.
constexpr U32 kIsSigned = 1 << 8, kStaysFinite = 1 << 9, kTiesAway = 1 << 10;

U32 describe(Type type) { return type.bits | (type.is_signed() ? kIsSigned : 0); }
U32 width_in(LaneModifiers modifiers) { return modifiers.value & 0xFF; }

// Integers. Modifiers::value describes the type that the value is cut or clamped to.

U32 cut(LaneModifiers modifiers, U32 a) {
  const U32 unused = 32 - width_in(modifiers);
  return (modifiers.value & kIsSigned) != 0 ? static_cast<I32>(a << unused) >> unused : a << unused >> unused;
}

U64 highest_of(LaneModifiers modifiers) {
  return ~U64{0} >> (64 - width_in(modifiers) + ((modifiers.value & kIsSigned) != 0 ? 1 : 0));
}
I64 lowest_of(LaneModifiers modifiers) {
  return (modifiers.value & kIsSigned) != 0 ? static_cast<I64>(~highest_of(modifiers)) : 0;
}

template <class T>
U64 saturated(LaneModifiers modifiers, T a) {
  return std::cmp_less(a, 0) ? std::max<I64>(a, lowest_of(modifiers))
                             : std::min<U64>(a, highest_of(modifiers));
}

U32 packed_saturated(LaneModifiers modifiers, I32 a, I32 b, U32 rest) {
  const U32 width = width_in(modifiers), mask = (1U << width) - 1;
  return (U64{rest} << width | (saturated(modifiers, a) & mask)) << width | (saturated(modifiers, b) & mask);
}

// Floats.

template <class Float, Rounding How>
Float integral(LaneModifiers modifiers, Float a) {
  a = flushed(modifiers.flushes, a);
  return How == Rounding::Nearest ? std::nearbyint(a)
         : How == Rounding::Up    ? std::ceil(a)
         : How == Rounding::Down  ? std::floor(a)
                                  : std::trunc(a);
}

I32 single_to_word(float a) {
  return a != a ? 0 : a >= 0x1p31F ? INT32_MAX : static_cast<I32>(a > -0x1p31F ? a : -0x1p31F);
}

/// A NaN gives 0, unless either type has 64 bits.
template <class Float>
U64 to_integer(LaneModifiers modifiers, Float a) {
  if (a != a)
    return sizeof(Float) == 8 || width_in(modifiers) == 64 ? ~U64{0} << (width_in(modifiers) - 1) : 0;
  if (a < 0) return saturated(modifiers, a < -0x1p63 ? INT64_MIN : static_cast<I64>(a));
  return saturated(modifiers, a >= 0x1p64 ? UINT64_MAX : static_cast<U64>(a));
}

template <class Float, class Integer>
Float from_integer(LaneModifiers modifiers, Integer a) {
  return clamped(modifiers, static_cast<Float>(a));
}

/// Rounded to odd, so that it can be rounded again.
template <class Integer>
double integer_to_odd(Integer a) {
  constexpr Integer kLow = 0xFFFFFFFF;
  return sum_to_odd(static_cast<double>(a & ~kLow), static_cast<double>(a & kLow));
}

float single_to_single(LaneModifiers modifiers, float a) { return finished(modifiers, a); }
double double_to_double(LaneModifiers modifiers, double a) { return clamped(modifiers, a); }
double single_to_double(LaneModifiers modifiers, float a) {
  return modifiers.flushes != 0 ? finished(modifiers, a) : clamped(modifiers, a);
}
double half_to_double(LaneModifiers modifiers, U32 bits) { return clamped(modifiers, from_half(bits)); }
float double_to_single(LaneModifiers modifiers, double a) {
  return clamped(modifiers, flushed(modifiers.flushes, static_cast<float>(a)));
}
float half_to_single(U32 bits) {
  const float value = from_half(bits);
  return value != value ? as_float(kSingleNan) : value;
}
float bfloat_to_single(U32 bits) { return from_bfloat(bits); }

template <class Format>
U32 single_to_nearest(float a) {
  return Format::rounded(a);
}
template <class Format>
U32 singles_to_nearest(float high, float low) {
  return pack_halves(Format::rounded(low), Format::rounded(high));
}

/// The bits of a value in a narrow format, by any rounding.
U32 encoded(const SmallFloat& format, LaneModifiers modifiers, double a) {
  a = clamped(modifiers, a);
  if (a != a) return format.sign_bit() - 1;
  const bool stays_finite = (modifiers.value & kStaysFinite) != 0;
  const U32 sign = std::signbit(a) ? format.sign_bit() : 0;
  if (std::isinf(a)) return sign | (format.largest() + (stays_finite ? 0 : 1));
  if (modifiers.rounding == Rounding::Nearest) return format.encode(a, stays_finite);
  const int exponent = std::max(a == 0 ? 0 : std::ilogb(a), 1 - format.bias);
  const bool is_outward = modifiers.rounding == (sign != 0 ? Rounding::Down : Rounding::Up);
  const double steps = std::ldexp(std::fabs(a), format.fraction_bits - exponent);
  const double size =
      std::ldexp(is_outward ? std::ceil(steps) : std::floor(steps), exponent - format.fraction_bits);
  return sign | format.encode(size, stays_finite || !is_outward);
}

constexpr SmallFloat kTensorFloat{8, 10, 127, SmallFloat::Specials::Ieee};

template <const SmallFloat& Format>
U32 double_to_narrow(LaneModifiers modifiers, double a) {
  if (a == a || modifiers.saturates != 0) return encoded(Format, modifiers, a);
  const U32 payload = bit_field(to_stored(a), 52 - Format.fraction_bits, Format.fraction_bits);
  return Format.encode(a, false) | payload;
}

template <const SmallFloat& Format>
U32 single_to_narrow(LaneModifiers modifiers, float a) {
  return encoded(Format, modifiers, &Format == &kBfloat ? flushed(modifiers.flushes, a) : a);
}

template <const SmallFloat& Format>
U32 singles_to_narrow(LaneModifiers modifiers, float high, float low) {
  return encoded(Format, modifiers, high) * 2 * Format.sign_bit() | encoded(Format, modifiers, low);
}

/// .rna is done on the bits, which shows in what becomes of a NaN.
U32 single_to_tensor_float(LaneModifiers modifiers, float a) {
  if ((modifiers.value & kTiesAway) == 0) return encoded(kTensorFloat, modifiers, a) << 13;
  const U32 bits = (bits_of(a) + (std::isfinite(a) ? 0x1000 : 0)) & ~0x1FFFU;
  return (modifiers.value & kStaysFinite) != 0 && !std::isfinite(as_float(bits)) ? bits - 0x2000 : bits;
}

template <const SmallFloat& Format>
U32 bytes_to_halves(LaneModifiers modifiers, U32 bits) {
  const auto one = [&](int shift) { return Half::rounded(clamped(modifiers, Format.decode(bits >> shift))); };
  return pack_halves(one(0), one(8));
}

U32 upper_half(U32 bits) { return bits >> 16; }

/// A conversion is a few steps. Each but the last leaves its value in a scratch register.
class Conversion {
 public:
  explicit Conversion(Decoding& decoding)
      : d_(decoding),
        to_(decoding.take_type()),
        from_(decoding.take_type()),
        integral_(decoding.take_one_of({"rni", "rpi", "rmi", "rzi"}, -1)),
        modifiers_(decoding.take_float_modifiers()),
        value_(decoding.source(1, from_)) {
    modifiers_.value = (d_.take("satfinite") ? kStaysFinite : 0) | (d_.take("rna") ? kTiesAway : 0);
  }

  void emit() {
    if (to_.count == 2) return emit_pair();
    Decoding::require(from_.count == 1 && d_.count() == 2);
    if (from_.is_integer()) {
      if (from_.bits < 32) step(each_lane<cut>, {from_.kind, 32}, {describe(from_)});
      return to_.is_integer() ? integer_to_integer() : integer_to_float();
    }
    const Execute widen =
        from_.kind == Type::Kind::Float ? each_lane<half_to_single> : each_lane<bfloat_to_single>;
    if (is_half(from_) && to_ == kF32 && !modifiers_.flushes && !modifiers_.saturates) return finish(widen);
    if (from_ == kF16 && to_ == kF64) return finish(each_lane<half_to_double>, modifiers_);
    if (from_ == kF32 && to_ == kF32 && integral_ < 0 && is_plain()) return finish(mover(false));
    modifiers_.flushes &= from_ == kF32 || to_ == kF32;
    if (is_half(from_)) step(widen, kF32);
    Decoding::require(from_ == kF32 || from_ == kF64);
    if (integral_ >= 0) step(from_ == kF32 ? rounder<float>() : rounder<double>(), from_, modifiers_);
    to_.is_integer() ? float_to_integer() : float_to_float();
  }

 private:
  void step(Execute execute, Type type, Modifiers modifiers = {}) {
    value_ = d_.computed(execute, type, {value_}, modifiers);
    from_ = type;
  }
  void finish(Execute execute, Modifiers modifiers = {}) {
    d_.emit(execute, {d_.result(0, to_)}, {value_}, modifiers);
  }
  void finish_by_host(Execute execute) {
    round_as_modified(d_, d_.emit(execute, {d_.result(0, to_)}, {value_}, modifiers_));
  }
  /// A narrow result fills its register, as its type's sign says.
  void finish_integer() {
    if (from_.is_wide() == to_.is_wide() && to_.bits >= 32) return finish(mover(to_.is_wide()));
    const Execute resize = resizer(to_.is_wide(), from_.is_signed());
    if (to_.bits >= 32) return finish(resize);
    if (from_.is_wide()) step(resize, kB32);
    finish(each_lane<cut>, {describe(to_)});
  }

  template <class Float>
  Execute rounder() const {
    using enum Rounding;
    constexpr Execute kAll[] = {each_lane<integral<Float, Nearest>>, each_lane<integral<Float, Up>>,
                                each_lane<integral<Float, Down>>, each_lane<integral<Float, TowardZero>>};
    return kAll[integral_];
  }

  void integer_to_integer() {
    if (modifiers_.saturates)
      step(for_integer(from_, []<class T>(T) { return each_lane<saturated<T>>; }), kB64, {describe(to_)});
    finish_integer();
  }

  void integer_to_float() {
    const auto for_source = [&](const auto& choose) {
      return for_word(from_, [&]<class T>(T) {
        return from_.is_signed() ? choose(std::make_signed_t<T>{}) : choose(T{});
      });
    };
    if (to_ == kF32)
      return finish_by_host(for_source([]<class T>(T) { return each_lane<from_integer<float, T>>; }));
    if (to_ == kF64)
      return finish_by_host(for_source([]<class T>(T) { return each_lane<from_integer<double, T>>; }));
    if (!from_.is_wide()) step(resizer(true, from_.is_signed()), {from_.kind, 64});
    step(from_.is_signed() ? each_lane<integer_to_odd<I64>> : each_lane<integer_to_odd<U64>>, kF64);
    float_to_float();
  }

  void float_to_integer() {
    Decoding::require(integral_ >= 0);
    if (from_ == kF32 && to_ == kS32) return finish(each_lane<single_to_word>);
    step(from_ == kF32 ? each_lane<to_integer<float>> : each_lane<to_integer<double>>, kB64, {describe(to_)});
    finish_integer();
  }

  bool is_plain() const {
    return modifiers_.value == 0 && modifiers_.rounding == 0 && !modifiers_.flushes &&
           !modifiers_.saturates && !modifiers_.relu;
  }

  void float_to_float() {
    const bool is_single = from_ == kF32;
    if (to_ == kF32)
      return finish_by_host(is_single ? each_lane<single_to_single> : each_lane<double_to_single>);
    if (to_ == kF64)
      return finish(is_single ? each_lane<single_to_double> : each_lane<double_to_double>, modifiers_);
    if (to_.kind == Type::Kind::Tf32 && is_single)
      return finish(each_lane<single_to_tensor_float>, modifiers_);
    if (is_single && is_plain())
      return finish(for_half(to_, []<class Format>(Format) { return each_lane<single_to_nearest<Format>>; }));
    Decoding::require(is_half(to_));
    if (is_single)
      return finish(to_ == kF16 ? each_lane<single_to_narrow<kHalf>> : each_lane<single_to_narrow<kBfloat>>,
                    modifiers_);
    finish(to_ == kF16 ? each_lane<double_to_narrow<kHalf>> : each_lane<double_to_narrow<kBfloat>>,
           modifiers_);
  }

  void emit_pair() {
    using Kind = Type::Kind;
    if (to_.bits == 8 || from_.bits == 8) d_.require_hopper();
    if (from_.bits == 8)
      return finish(
          from_.kind == Kind::E4m3 ? each_lane<bytes_to_halves<kFp8>> : each_lane<bytes_to_halves<kBf8>>,
          modifiers_);
    Operands values;
    if (from_ == kF32) values = {value_, d_.source(2, kF32)};
    if (from_ == Type{Kind::Float, 16, 2}) {
      for (const Operand half : {d_.computed(each_lane<upper_half>, kB16, {value_}), value_})
        values.push_back(d_.computed(each_lane<half_to_single>, kF32, {half}));
    }
    Decoding::require(!values.empty() && !to_.is_integer());
    const Execute execute =
        is_plain() ? for_half(to_, []<class Format>(Format) { return each_lane<singles_to_nearest<Format>>; })
        : to_.kind == Kind::Float  ? each_lane<singles_to_narrow<kHalf>>
        : to_.kind == Kind::Bfloat ? each_lane<singles_to_narrow<kBfloat>>
        : to_.kind == Kind::E4m3   ? each_lane<singles_to_narrow<kFp8>>
                                   : each_lane<singles_to_narrow<kBf8>>;
    d_.emit(execute, {d_.result(0, to_)}, values, modifiers_);
  }

  Decoding& d_;
  Type to_, from_;  ///< `from_` is the type of `value_`.
  int integral_;
  Modifiers modifiers_;
  Operand value_;
};

void decode_conversion(Decoding& d) {
  if (!d.take("pack")) return Conversion(d).emit();
  const Type to = d.take_type();
  Decoding::require(d.take("sat") && d.take_type() == kS32 && to.is_integer() && to.bits <= 16);
  const Operand rest = d.take("b32") ? d.source(3, kB32) : d.constant(0);
  d.emit(each_lane<packed_saturated>, {d.result(0, kB32)}, {d.source(1, kS32), d.source(2, kS32), rest},
         {describe(to)});
}

}  // namespace

Family conversions() { return {{"cvt", decode_conversion}}; }

}  // namespace kg::ptx
