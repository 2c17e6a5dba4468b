// Arithmetic on integers.
#include "emu/ptx/instructions/lane_function.hpp"

namespace kg::ptx {
namespace {

__extension__ using I128 = __int128;
__extension__ using U128 = unsigned __int128;

/// An integer that holds any product of two Ts.
template <class T>
using Doubled =
    std::conditional_t<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, I128, U128>,
                       std::conditional_t<sizeof(T) == 4, std::conditional_t<std::is_signed_v<T>, I64, U64>,
                                          std::conditional_t<std::is_signed_v<T>, I32, U32>>>;

template <class T>
T sum(T a, T b) {
  return a + b;
}
template <class T>
T difference(T a, T b) {
  return a - b;
}
template <class T>
T low_product(T a, T b) {
  return a * b;
}
template <class T>
T low_product_sum(T a, T b, T c) {
  return a * b + c;
}
template <class T>
T high_product(T a, T b) {
  return Doubled<T>{a} * b >> 8 * sizeof(T);
}
template <class T>
Doubled<T> wide_product(T a, T b) {
  return Doubled<T>{a} * b;
}
template <class T>
T least(T a, T b) {
  return std::min(a, b);
}
template <class T>
T greatest(T a, T b) {
  return std::max(a, b);
}
template <class T>
T magnitude(T a) {
  return a < 0 ? -to_stored(a) : a;
}
template <class T>
T distance(T a, T b) {
  return to_stored(std::max(a, b)) - to_stored(std::min(a, b));
}
template <class T>
T quotient(T a, T b) {
  return b == 0 ? -1 : std::is_signed_v<T> && b == static_cast<T>(-1) ? -to_stored(a) : a / b;
}
template <class T>
T remainder(T a, T b) {
  return b == 0 ? -1 : std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b;
}

I32 saturated_sum(I32 a, I32 b) { return saturate<I32>(I64{a} + b); }
I32 saturated_difference(I32 a, I32 b) { return saturate<I32>(I64{a} - b); }

/// Modifiers::value is how many low bits of the 48 are dropped.
template <class T>
U32 product_of_24(LaneModifiers modifiers, T a, T b) {
  return Doubled<T>{bit_field(a, 0, 24)} * bit_field(b, 0, 24) >> modifiers.value;
}

template <class T, T (*Function)(T, T)>
U32 on_pairs(U32 a, U32 b) {
  return pack_halves(Function(a, b), Function(a >> 16, b >> 16));
}

/// Bits 0 and 1 of Modifiers::value say whether a and b are signed, and the rest is the first bit used of b.
template <int Count>
U32 dot_product(LaneModifiers modifiers, U32 a, U32 b, U32 total) {
  const auto part = [](U32 word, U32 first, U32 width, U32 is_signed) {
    return is_signed != 0 ? bit_field(static_cast<I32>(word), first, width) : bit_field(word, first, width);
  };
  for (int i = 0; i < Count; ++i) {
    total += part(a, 32 / Count * i, 32 / Count, modifiers.value & 1) *
             part(b, (modifiers.value & ~3U) + 8 * i, 8, modifiers.value & 2);
  }
  return total;
}

/// Results: the sum and the carry. Sources: two terms and the carry. Modifiers::value is 1 to subtract.
template <class T>
void add_with_carry(Warp& warp, const Instruction& instruction) {
  alignas(32) T sums[kLanes];
  alignas(32) U32 carries[kLanes];
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const U128 a = warp.values<T>(instruction.source(0))[lane];
    const U128 b =
        U128{warp.values<T>(instruction.source(1))[lane]} + (warp.values(instruction.source(2))[lane] & 1);
    const U128 whole = instruction.modifiers.value != 0 ? a - b : a + b;
    sums[lane] = whole;
    carries[lane] = whole >> 8 * sizeof(T) & 1;
  }
  warp.write(instruction.result(0), sums);
  warp.write(instruction.result(1), carries);
}

/// Writes `a + b` or `a - b`, with the carry if the opcode ends in c, and sets the carry for .cc.
void emit_sum(Decoding& d, Type type, Operand a, Operand b) {
  const bool subtracts = d.opcode().starts_with("sub"), reads_carry = d.opcode().ends_with('c'),
             sets_carry = d.take("cc");
  Execute execute =
      for_word(type, [&]<class T>(T) { return subtracts ? each_lane<difference<T>> : each_lane<sum<T>>; });
  if (reads_carry || sets_carry) {
    d.emit(for_word(type, []<class T>(T) { return add_with_carry<T>; }),
           {d.result(0, type), sets_carry ? d.decoder.carry() : d.scratch(kB32)},
           {a, b, reads_carry ? d.decoder.carry() : d.constant(0)}, {.value = subtracts ? 1U : 0U});
    return;
  }
  if (type.count == 2)
    execute = subtracts ? each_lane<on_pairs<U16, difference>> : each_lane<on_pairs<U16, sum>>;
  if (type == kS32 && d.take("sat"))
    execute = subtracts ? each_lane<saturated_difference> : each_lane<saturated_sum>;
  d.emit(execute, {d.result(0, type)}, {a, b});
}

void decode_multiply(Decoding& d, Type type) {
  enum { kLow, kHigh, kWide };
  const int part = d.take_one_of({"lo", "hi", "wide"});
  const bool adds = d.opcode().starts_with("mad"), is_24 = d.opcode().ends_with("24");
  const Type whole{type.kind, static_cast<U8>(part == kWide ? 2 * type.bits : type.bits)};
  Decoding::require(whole.bits <= 64 && type.count == 1 && (!is_24 || whole.bits == 32));
  if (part == kLow && d.opcode() == "mad" && !d.has("cc")) {
    d.emit_typed(for_word(type, []<class T>(T) { return each_lane<low_product_sum<T>>; }), type,
                 {type, type, type});
    return;
  }
  const Execute execute =
      is_24          ? type.is_signed() ? each_lane<product_of_24<I32>> : each_lane<product_of_24<U32>>
      : part == kLow ? for_word(type, []<class T>(T) { return each_lane<low_product<T>>; })
                     : for_integer(type, [&]<class T>(T) -> Execute {
                         if constexpr (sizeof(T) < 8) {
                           if (part == kWide) return each_lane<wide_product<T>>;
                         }
                         return each_lane<high_product<T>>;
                       });
  const Modifiers modifiers{.value = part == kHigh ? 16U : 0U};
  if (!adds) return static_cast<void>(d.emit_typed(execute, whole, {type, type}, modifiers));
  const Operand product = d.computed(execute, whole, {d.source(1, type), d.source(2, type)}, modifiers);
  emit_sum(d, whole, product, d.source(3, whole));
}

void decode_extreme(Decoding& d, Type type) {
  const auto chosen = [&](bool is_least) -> Execute {
    if (type.count == 1)
      return for_integer(type,
                         [&]<class T>(T) { return is_least ? each_lane<least<T>> : each_lane<greatest<T>>; });
    if (type.is_signed())
      return is_least ? each_lane<on_pairs<I16, least>> : each_lane<on_pairs<I16, greatest>>;
    return is_least ? each_lane<on_pairs<U16, least>> : each_lane<on_pairs<U16, greatest>>;
  };
  const Execute execute = chosen(d.opcode() == "min");
  if (!d.take("relu")) return static_cast<void>(d.emit_typed(execute, type, {type, type}));
  const Operand extreme = d.computed(execute, type, {d.source(1, type), d.source(2, type)});
  d.emit(chosen(false), {d.result(0, type)}, {extreme, d.constant(0, type)});
}

/// The instructions that floats have too.
void decode_arithmetic(Decoding& d) {
  const Type type = d.take_type();
  const std::string_view name = d.opcode().substr(0, 3);
  if (!type.is_integer()) return decode_float_arithmetic(d, type);
  if (name == "add" || name == "sub") return emit_sum(d, type, d.source(1, type), d.source(2, type));
  if (name == "mul" || name == "mad") return decode_multiply(d, type);
  if (name == "min" || name == "max") return decode_extreme(d, type);
  if (name == "div") {
    d.emit_typed(for_integer(type, []<class T>(T) { return each_lane<quotient<T>>; }), type, {type, type});
  } else if (name == "abs") {
    d.emit_typed(for_integer(type, []<class T>(T) { return each_lane<magnitude<std::make_signed_t<T>>>; }),
                 type, {type});
  } else {
    Decoding::require(type.count == 1);
    d.emit(for_word(type, []<class T>(T) { return each_lane<difference<T>>; }), {d.result(0, type)},
           {d.constant(0, type), d.source(1, type)});
  }
}

void decode_remainder(Decoding& d) {
  const Type type = d.take_type();
  d.emit_typed(for_integer(type, []<class T>(T) { return each_lane<remainder<T>>; }), type, {type, type});
}

void decode_sum_of_distance(Decoding& d) {
  const Type type = d.take_type();
  const Execute execute = for_integer(type, []<class T>(T) { return each_lane<distance<T>>; });
  emit_sum(d, type, d.computed(execute, type, {d.source(1, type), d.source(2, type)}), d.source(3, type));
}

void decode_dot_product(Decoding& d) {
  const bool is_of_four = d.opcode() == "dp4a";
  U32 flags = is_of_four ? 0 : 16 * d.take_one_of({"lo", "hi"});
  for (const U32 bit : {1, 2}) flags |= d.take_type().is_signed() ? bit : 0;
  d.emit_typed(is_of_four ? each_lane<dot_product<4>> : each_lane<dot_product<2>>, kB32, {kB32, kB32, kB32},
               {flags});
}

}  // namespace

Execute adder(bool is_wide) { return is_wide ? each_lane<sum<U64>> : each_lane<sum<U32>>; }

Family integer_instructions() {
  Family family = {{"rem", decode_remainder},
                   {"sad", decode_sum_of_distance},
                   {"dp4a", decode_dot_product},
                   {"dp2a", decode_dot_product}};
  for (const char* name : {"add", "addc", "sub", "subc", "mul", "mul24", "mad", "madc", "mad24", "div", "min",
                           "max", "abs", "neg"})
    family.emplace_back(name, decode_arithmetic);
  return family;
}

}  // namespace kg::ptx
