// How instructions and atomics pick among floats that may be NaN or zeros of either sign.
#pragma once

#include <cmath>
#include <limits>

#include "emu/amdgcn/mode.hpp"

namespace kg::amdgcn {

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, U32, U64>;

template <class Float>
inline constexpr BitsOf<Float> kQuietBit = BitsOf<Float>{1} << (std::numeric_limits<Float>::digits - 2);

template <class Float>
bool is_signalling(Float value) {
  const bool is_nan = std::isnan(value);
  return is_nan & ((std::bit_cast<BitsOf<Float>>(value) & kQuietBit<Float>) == 0);
}

template <class Float>
Float quieted(Float nan) {
  return std::bit_cast<Float>(std::bit_cast<BitsOf<Float>>(nan) | kQuietBit<Float>);
}

/// Of two numbers, with -0 below +0.
template <bool Larger, class Float>
Float extreme_of_numbers(Float a, Float b) {
  const auto a_bits = std::bit_cast<BitsOf<Float>>(a), b_bits = std::bit_cast<BitsOf<Float>>(b);
  const Float if_equal = std::bit_cast<Float>(Larger ? a_bits & b_bits : a_bits | b_bits);
  return a == b ? if_equal : (Larger ? a > b : a < b) ? a : b;
}

/// A NaN loses to a number, except that in IEEE mode a signalling one wins.
template <bool Larger, class Float>
Float extreme_number(Float a, Float b, bool is_ieee) {
  const Float number = std::isnan(b)   ? (std::isnan(a) ? quieted(a) : a)
                       : std::isnan(a) ? b
                                       : extreme_of_numbers<Larger>(a, b);
  return (is_ieee & is_signalling(a)) ? quieted(a) : (is_ieee & is_signalling(b)) ? quieted(b) : number;
}

/// IEEE 754's minimum and maximum, in which any NaN wins.
template <bool Larger, class Float>
Float extreme_or_nan(Float a, Float b) {
  const bool a_signals = is_signalling(a), b_signals = is_signalling(b), a_is_nan = std::isnan(a);
  const bool first = a_signals | (a_is_nan & !b_signals);
  return first ? quieted(a) : std::isnan(b) ? quieted(b) : extreme_of_numbers<Larger>(a, b);
}

}  // namespace kg::amdgcn
