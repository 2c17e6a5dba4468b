// Comparing, testing and selecting.
#include "emu/ptx/instructions/float_formats.hpp"

namespace kg::ptx {
namespace {

template <class T>
U32 compared(LaneModifiers modifiers, T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    a = flushed(modifiers.flushes, a);
    b = flushed(modifiers.flushes, b);
  }
  // Masks as wide as the values let the loop vectorise.
  using Mask = Stored<T>;
  const auto mask = [](bool holds) { return holds ? ~Mask{0} : Mask{0}; };
  const Mask less = mask(a < b), equal = mask(a == b), greater = mask(a > b);
  const auto wanted = [&](U32 outcome) { return -Mask{(modifiers.value & outcome) / outcome}; };
  return (less & wanted(kLess)) | (equal & wanted(kEqual)) | (greater & wanted(kGreater)) |
         (~(less | equal | greater) & wanted(kUnordered));
}

template <class T>
T selected(T a, T b, U32 predicate) {
  return b ^ ((a ^ b) & static_cast<std::make_signed_t<T>>(static_cast<I32>(predicate)));
}

/// Modifiers::value is the shift that brings the half down.
template <class Format>
float half_as_float(LaneModifiers modifiers, U32 bits) {
  return Format::read(modifiers.flushes, bits >> modifiers.value);
}

/// Modifiers::value has a bit for each class that counts.
template <class Float>
U32 is_of_class(LaneModifiers modifiers, Float a) {
  return lane_bits(modifiers.value, __builtin_fpclassify(0, 1, 2, 3, 4, a));
}

/// What setp and set have in common.
class Test {
 public:
  Test(Decoding& decoding, Type type)
      : d_(decoding),
        type_(type),
        modifiers_{take_comparison(decoding), decoding.take("ftz")},
        combination_(decoding.take_one_of({"and", "or", "xor"}, -1)) {}

  /// Puts in `to` whether it holds of one half of a packed type, or with `inverts` whether it does not.
  void emit(Operand to, U32 half, bool inverts) {
    Operands values = {d_.source(1, type_), d_.source(2, type_)};
    Modifiers modifiers = modifiers_;
    if (inverts) modifiers.value ^= kLess | kEqual | kGreater | kUnordered;
    for (Operand& value : values) {
      if (!is_half(type_)) continue;
      const Execute widen =
          for_half(type_, []<class Format>(Format) { return each_lane<half_as_float<Format>>; });
      value = d_.computed(widen, kF32, {value}, {16 * half, modifiers_.flushes});
    }
    const Execute compare = comparer(is_half(type_) ? kF32 : type_);
    if (combination_ < 0) return static_cast<void>(d_.emit(compare, {to}, values, modifiers));
    // The first result may be the very predicate that the second is combined with.
    if (!other_) other_ = d_.computed(mover(false), kPredicate, {d_.source(3, kPredicate)});
    d_.emit(logic(static_cast<Logic>(combination_), false), {to},
            {d_.computed(compare, kPredicate, values, modifiers), *other_});
  }

 private:
  Decoding& d_;
  Type type_;
  Modifiers modifiers_;
  int combination_;
  std::optional<Operand> other_;
};

void decode_set_predicate(Decoding& d) {
  const Type type = d.take_type();
  Test test(d, type);
  const auto [first, second] = d.result_pair(kPredicate, kPredicate);
  test.emit(first, 0, false);
  if (d.term(0).kind == Term::Kind::Pair) test.emit(second, type.count - 1, type.count == 1);
}

void decode_set(Decoding& d) {
  const Type to = d.take_type(), from = d.take_type();
  Decoding::require(!to.is_wide());
  const U32 one = to == kF32                     ? 0x3F800000
                  : to.is_integer()              ? ~0U
                  : to.kind == Type::Kind::Float ? 0x3C003C00
                                                 : 0x3F803F80;
  Test test(d, from);
  Operand holds = d.scratch(kPredicate);
  test.emit(holds, 0, false);
  if (from.count == 2) {
    const Operand high = d.scratch(kPredicate);
    test.emit(high, 1, false);
    d.emit(selector(false), {holds}, {holds, high, d.constant(0xFFFF)});
  }
  d.emit(logic(Logic::And, false), {d.result(0, to)}, {holds, d.constant(one)});
}

void decode_select(Decoding& d) {
  const Type type = d.take_type();
  d.emit_typed(selector(type.is_wide()), type, {type, type, kPredicate});
}

void decode_select_by_sign(Decoding& d) {
  const Type type = d.take_type(), by = d.take_type();
  const Operand holds = d.computed(comparer(by), kPredicate, {d.source(3, by), d.constant(0, by)},
                                   {kGreater | kEqual, d.take("ftz")});
  d.emit(selector(type.is_wide()), {d.result(0, type)}, {d.source(1, type), d.source(2, type), holds});
}

void decode_test(Decoding& d) {
  constexpr U32 kNan = 1, kInfinite = 2, kNormal = 4, kSubnormal = 8, kZero = 16,
                kFinite = kNormal | kSubnormal | kZero;
  constexpr U32 kClasses[] = {kFinite, kInfinite, kFinite | kInfinite, kNan, kNormal | kZero, kSubnormal};
  const U32 classes =
      kClasses[d.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})];
  const Type type = d.take_type();
  d.emit_typed(type.is_wide() ? each_lane<is_of_class<double>> : each_lane<is_of_class<float>>, kPredicate,
               {type}, {classes});
}

}  // namespace

U32 take_comparison(Decoding& d) {
  // Each one's index is its outcomes. The four for unsigned integers come after.
  const int index =
      d.take_one_of({"",    "lt",  "eq",  "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu",
                     "gtu", "neu", "geu", "",   "",   "lo", "",   "ls",  "hi",  "",    "hs"});
  return index % 16;
}

Execute comparer(Type type) {
  if (type == kF32) return each_lane<compared<float>>;
  if (type == kF64) return each_lane<compared<double>>;
  return for_integer(type, []<class T>(T) { return each_lane<compared<T>>; });
}

Execute selector(bool is_wide) { return is_wide ? each_lane<selected<U64>> : each_lane<selected<U32>>; }

Family comparisons() {
  return {{"setp", decode_set_predicate},
          {"set", decode_set},
          {"selp", decode_select},
          {"slct", decode_select_by_sign},
          {"testp", decode_test}};
}

}  // namespace kg::ptx
