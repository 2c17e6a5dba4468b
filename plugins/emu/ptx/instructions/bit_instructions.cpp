// Logic, shifts, and operations on fields of bits.
#include "emu/ptx/instructions/lane_function.hpp"

namespace kg::ptx {
namespace {

template <class T>
constexpr U32 kBitsOf = 8 * sizeof(T);

template <class T>
T both(T a, T b) {
  return a & b;
}
template <class T>
T either(T a, T b) {
  return a | b;
}
template <class T>
T just_one(T a, T b) {
  return a ^ b;
}
template <class T>
T is_zero(T a) {
  return a == 0 ? 1 : 0;
}
template <class T>
U32 count_ones(T a) {
  return std::popcount(a);
}
template <class T>
U32 count_leading_zeros(T a) {
  return std::countl_zero(a);
}

template <class T>
T shifted_left(T a, U32 count) {
  const T wide_count = count;
  return wide_count < kBitsOf<T> ? a << wide_count : 0;
}
template <class T>
T shifted_right(T a, U32 count) {
  using Wide = std::conditional_t<sizeof(T) == 2, std::conditional_t<std::is_signed_v<T>, I32, U32>, T>;
  const Wide shifted = Wide{a} >> static_cast<Stored<T>>(std::min(count, kBitsOf<Wide> - 1));
  return std::is_signed_v<T> || count < kBitsOf<T> ? shifted : 0;
}

/// Modifiers::value is 1 for .shiftamt.
template <class T>
U32 highest_bit(LaneModifiers modifiers, T a) {
  const I32 above = std::is_signed_v<T> ? leading_sign_bits(a) : leading_zeros(to_stored(a));
  return above < 0 || modifiers.value != 0 ? above : kBitsOf<T> - 1 - above;
}

template <class T>
T extracted(T a, U32 first, U32 width) {
  first &= 0xFF;
  width &= 0xFF;
  return bit_field(shifted_right(a, first), 0, width);
}

template <class T>
T inserted(T field, T into, U32 first, U32 width) {
  const T mask = shifted_left<T>(~shifted_left<T>(~T{0}, width & 0xFF), first & 0xFF);
  return (into & ~mask) | (shifted_left(field, first & 0xFF) & mask);
}

/// For .clamp and .wrap. Modifiers::value is 1 for the second.
U32 limited(LaneModifiers modifiers, U32 count) {
  return modifiers.value != 0 ? count % 32 : std::min(count, 32U);
}

template <class T>
T extended(LaneModifiers modifiers, T a, U32 width) {
  return bit_field(a, 0, limited(modifiers, width));
}

U32 bit_mask(LaneModifiers modifiers, U32 first, U32 width) {
  return inserted<U32>(~0U, 0, limited(modifiers, first), limited(modifiers, width));
}

U32 funnelled_left(LaneModifiers modifiers, U32 low, U32 high, U32 count) {
  count = limited(modifiers, count);
  return shifted_left(high, count) | shifted_right(low, 32 - count);
}

U32 funnelled_right(LaneModifiers modifiers, U32 low, U32 high, U32 count) {
  count = limited(modifiers, count);
  return shifted_left(high, 32 - count) | shifted_right(low, count);
}

U32 looked_up(LaneModifiers modifiers, U32 a, U32 b, U32 c) {
  const auto choose = [](U32 by, U32 one, U32 zero) { return zero ^ ((one ^ zero) & by); };
  const auto by_c = [&](int row) {
    return choose(c, lane_bits(modifiers.value, row + 1), lane_bits(modifiers.value, row));
  };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

U32 permuted(U32 a, U32 b, U32 selectors) {
  const auto byte = [&](int i) {
    const U32 selector = selectors >> 4 * i;
    const U32 chosen = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3);
    return ((selector & 8) != 0 ? lane_bits(chosen, 7) : chosen) & 0xFF;
  };
  return byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
}

/// The selectors of prmt's modes. Modifiers::value is the mode.
U32 selectors_of_mode(LaneModifiers modifiers, U32 choice) {
  constexpr U16 kSelectors[][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                   {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                   {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  return kSelectors[modifiers.value][choice % 4];
}

U32 nth_set_bit(U32 mask, U32 base, I32 offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  const I32 step = offset > 0 ? 1 : -1;
  for (U32 position = base; position < 32; position += step) {
    offset -= (mask >> position & 1) != 0 ? step : 0;
    if (offset == 0) return position;
  }
  return ~0U;
}

template <Logic Operation>
void decode_logic(Decoding& d) {
  const Type type = d.take_type();
  d.emit_typed(logic(Operation, type.is_wide()), type, {type, type});
}

void decode_not(Decoding& d) {
  const Type type = d.take_type();
  d.emit(logic(Logic::Xor, type.is_wide()), {d.result(0, type)},
         {d.source(1, type), d.constant(~U64{0}, type)});
}

void decode_lookup(Decoding& d) {
  const Operands sources = {d.source(1, kB32), d.source(2, kB32), d.source(3, kB32)};
  const Modifiers table{static_cast<U32>(d.integer(4))};
  const int combination = d.take_one_of({"and", "or"}, -1);
  Decoding::require(d.take_type() == kB32);
  const auto [value, predicate] = d.result_pair(kB32, kPredicate);
  d.emit(each_lane<looked_up>, {value}, sources, table);
  if (combination < 0) return;
  const Operand is_set = d.scratch(kPredicate);
  d.emit(comparer(kU32), {is_set}, {value, d.constant(0)}, {kGreater});
  d.emit(logic(static_cast<Logic>(combination), false), {predicate}, {is_set, d.source(5, kPredicate)});
}

void decode_permute(Decoding& d) {
  const int mode = d.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}, -1);
  Operand selectors = d.source(3, d.take_type());
  Decoding::require(!selectors.is_wide());
  if (mode >= 0)
    selectors = d.computed(each_lane<selectors_of_mode>, kB32, {selectors}, {static_cast<U32>(mode)});
  d.emit(each_lane<permuted>, {d.result(0, kB32)}, {d.source(1, kB32), d.source(2, kB32), selectors});
}

Modifiers take_wrapping(Decoding& d) { return {static_cast<U32>(d.take_one_of({"clamp", "wrap"}))}; }

/// For a type of 32 or 64 bits.
template <class Choose>
Execute for_signed_word(Type type, const Choose& choose) {
  Decoding::require(type.bits >= 32);
  return for_word(
      type, [&]<class T>(T) { return type.is_signed() ? choose(std::make_signed_t<T>{}) : choose(T{}); });
}

/// The instructions whose operands are all that tells them apart.
void decode_on_fields(Decoding& d) {
  const Type type = d.take_type();
  const std::string_view name = d.opcode();
  if (name == "shl") {
    d.emit_typed(for_word(type, []<class T>(T) { return each_lane<shifted_left<T>>; }), type, {type, kU32});
  } else if (name == "shr") {
    d.emit_typed(for_integer(type, []<class T>(T) { return each_lane<shifted_right<T>>; }), type,
                 {type, kU32});
  } else if (name == "cnot") {
    d.emit_typed(for_integer(type, []<class T>(T) { return each_lane<is_zero<std::make_unsigned_t<T>>>; }),
                 type, {type});
  } else if (name == "popc") {
    d.emit_typed(for_word(type, []<class T>(T) { return each_lane<count_ones<T>>; }), kU32, {type});
  } else if (name == "clz") {
    d.emit_typed(for_word(type, []<class T>(T) { return each_lane<count_leading_zeros<T>>; }), kU32, {type});
  } else if (name == "brev") {
    d.emit_typed(for_word(type, []<class T>(T) { return each_lane<reverse_bits<T>>; }), type, {type});
  } else if (name == "bfind") {
    d.emit_typed(for_signed_word(type, []<class T>(T) { return each_lane<highest_bit<T>>; }), kU32, {type},
                 {d.take("shiftamt")});
  } else if (name == "bfe") {
    d.emit_typed(for_signed_word(type, []<class T>(T) { return each_lane<extracted<T>>; }), type,
                 {type, kU32, kU32});
  } else {
    d.emit_typed(for_word(type, []<class T>(T) { return each_lane<inserted<T>>; }), type,
                 {type, type, kU32, kU32});
  }
}

/// The same for those that have only 32 bits.
void decode_on_words(Decoding& d) {
  const bool is_signed = d.take_type().is_signed();
  const std::string_view name = d.opcode();
  if (name == "szext") {
    d.emit_typed(is_signed ? each_lane<extended<I32>> : each_lane<extended<U32>>, kB32, {kB32, kU32},
                 take_wrapping(d));
  } else if (name == "bmsk") {
    d.emit_typed(each_lane<bit_mask>, kB32, {kU32, kU32}, take_wrapping(d));
  } else if (name == "shf") {
    const Execute execute =
        d.take_one_of({"l", "r"}) == 0 ? each_lane<funnelled_left> : each_lane<funnelled_right>;
    d.emit_typed(execute, kB32, {kB32, kB32, kU32}, take_wrapping(d));
  } else {
    d.emit_typed(each_lane<nth_set_bit>, kB32, {kB32, kU32, kS32});
  }
}

}  // namespace

Execute logic(Logic operation, bool is_wide) {
  return for_word(is_wide ? kB64 : kB32, [&]<class T>(T) {
    return operation == Logic::And  ? each_lane<both<T>>
           : operation == Logic::Or ? each_lane<either<T>>
                                    : each_lane<just_one<T>>;
  });
}

Family bit_instructions() {
  Family family = {{"and", decode_logic<Logic::And>}, {"or", decode_logic<Logic::Or>},
                   {"xor", decode_logic<Logic::Xor>}, {"not", decode_not},
                   {"lop3", decode_lookup},           {"prmt", decode_permute}};
  for (const char* name : {"shl", "shr", "cnot", "popc", "clz", "brev", "bfind", "bfe", "bfi"})
    family.emplace_back(name, decode_on_fields);
  for (const char* name : {"szext", "bmsk", "shf", "fns"}) family.emplace_back(name, decode_on_words);
  return family;
}

}  // namespace kg::ptx
