// Operations on bits that the instructions of both vendors need.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace kg::emu {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using I8 = std::int8_t;
using I16 = std::int16_t;
using I32 = std::int32_t;
using I64 = std::int64_t;

/// `width` bits from `first` on, sign-extended if the type is signed.
template <class Integer>
Integer bit_field(Integer value, U32 first, U32 width) {
  constexpr U32 kBits = 8 * sizeof(Integer);
  const U32 unused = (kBits - std::min(width, kBits)) % kBits;
  const auto raised = static_cast<std::make_unsigned_t<Integer>>(value >> first) << unused;
  return width == 0 ? 0 : static_cast<Integer>(raised) >> unused;
}

template <class Bits>
Bits reverse_bits(Bits value) {
  for (unsigned step = 4 * sizeof(Bits); step != 0; step /= 2) {
    const Bits low_parts = ~Bits{0} / ((Bits{1} << step) + 1);
    value = (value & low_parts) << step | (value >> step & low_parts);
  }
  return value;
}

// These three give -1 if there is no such bit.
template <class Bits>
I32 lowest_bit(Bits value) {
  return value == 0 ? -1 : std::countr_zero(value);
}
template <class Bits>
I32 leading_zeros(Bits value) {
  return value == 0 ? -1 : std::countl_zero(value);
}
template <class Signed>
I32 leading_sign_bits(Signed value) {
  return leading_zeros(static_cast<std::make_unsigned_t<Signed>>(value < 0 ? ~value : value));
}

template <class Integer>
Integer round_up(Integer value, std::type_identity_t<Integer> unit) {
  return (value + unit - 1) / unit * unit;
}

inline U32 pack_halves(U32 low, U32 high) { return (low & 0xFFFF) | high << 16; }

/// The nearest value that a narrower integer type holds.
template <class Narrow, class Wide>
Narrow saturate(Wide value) {
  return static_cast<Narrow>(
      std::clamp<Wide>(value, std::numeric_limits<Narrow>::min(), std::numeric_limits<Narrow>::max()));
}

}  // namespace kg::emu
