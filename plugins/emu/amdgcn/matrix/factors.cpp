#include "emu/amdgcn/matrix/factors.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "emu/common/floats.hpp"

namespace kg::amdgcn::matrix {
namespace {

const SmallFloat* small_float_of(MatrixElement type) {
  using enum MatrixElement;
  switch (type) {
    case Fp8:
      return &kFp8;
    case Bf8:
      return &kBf8;
    case Fp8Fnuz:
      return &kFp8Fnuz;
    case Bf8Fnuz:
      return &kBf8Fnuz;
    case Fp6:
      return &kFp6;
    case Bf6:
      return &kBf6;
    case Fp4:
      return &kFp4;
    default:
      return nullptr;
  }
}

/// The exponent of the least normal number.
int least_exponent(MatrixElement type) {
  const SmallFloat* format = small_float_of(type);
  return format != nullptr ? 1 - format->bias : type == MatrixElement::F16 ? -14 : -126;
}

/// The value of a type of at most 8 bits.
float narrow_value(MatrixElement type, unsigned code) {
  using enum MatrixElement;
  if (const SmallFloat* format = small_float_of(type)) return format->decode(code);
  const int sign = type == I8 ? 128 : type == I4 ? 8 : 0;
  return static_cast<float>((static_cast<int>(element_bits(type) == 4 ? code & 15 : code) ^ sign) - sign);
}

/// The values of such a type, by the 8 bits that begin with an element.
const std::array<float, 256>& narrow_values(MatrixElement type) {
  static const auto tables = [] {
    std::array<std::array<float, 256>, static_cast<std::size_t>(MatrixElement::U4) + 1> made{};
    for (std::size_t index = 0; index < made.size(); ++index) {
      for (unsigned code = 0; code < 256; ++code) {
        made[index][code] = narrow_value(static_cast<MatrixElement>(index), code);
      }
    }
    return made;
  }();
  return tables[static_cast<std::size_t>(type)];
}

/// `convert` is given a pointer to a word, and the position in it of an element's lowest bit.
template <class Convert>
void unpack_each(const FactorSource& source, Factors& factors, Convert convert) {
  const unsigned bits = element_bits(source.type), width = source.layout.width;
  for (unsigned k = 0; k < source.depth; ++k) {
    const ElementPlace place = source.layout.place(k);
    const unsigned shift = place.shift(bits);
    for (unsigned lane = 0; lane < width; lane += kStrip) {
      const std::uint32_t* words = source.registers + place.word(bits) + lane;
      float* values = factors.values + factors.start(lane) + k * kStrip;
#if !defined(__clang__)
#pragma GCC ivdep
#endif
      for (std::size_t i = 0; i < kStrip; ++i) values[i] = convert(words + i, shift);
    }
  }
}

}  // namespace

void unpack_factors(const FactorSource& source, Factors& factors) {
  using enum MatrixElement;
  using Word = const std::uint32_t*;
  factors.width = source.layout.width;
  factors.depth = source.depth;
  const std::uint32_t negated = source.negated;
  if (source.type == F16) {
    unpack_each(source, factors,
                [=](Word word, unsigned shift) { return from_half((*word ^ negated) >> shift); });
  } else if (source.type == Bf16 || source.type == Xf32 || source.type == F32) {
    const unsigned up = source.type == Bf16 ? 16 : 0;
    const std::uint32_t kept = source.type == Xf32 ? ~0U << 13 : ~0U;
    unpack_each(source, factors,
                [=](Word word, unsigned shift) { return as_float((*word ^ negated) >> shift << up & kept); });
  } else {
    const float* table = narrow_values(source.type).data();
    const unsigned bits = element_bits(source.type);
    unpack_each(source, factors, [=](Word word, unsigned shift) {
      const std::uint32_t from_next_register = shift + bits > 32 ? word[64] << (32 - shift) : 0;
      return table[(*word >> shift | from_next_register) & 0xff];
    });
  }

  if (!source.flush_subnormals) return;
  const std::size_t count = factors.width * factors.depth;
  const float least = source.type == F16 ? 0x1p-14F : 0x1p-126F;
  for (std::size_t i = 0; i < count; ++i) {
    factors.values[i] = std::fabs(factors.values[i]) < least ? 0.0F : factors.values[i];
  }
}

void find_exponents(MatrixElement type, Factors& factors) {
  const auto least = static_cast<std::int16_t>(least_exponent(type));
  const std::size_t count = factors.width * factors.depth;
  std::int16_t lowest = 0, highest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t unsigned_bits = bits_of(factors.values[i]) << 1;
    const auto exponent = larger(static_cast<std::int16_t>((unsigned_bits >> 24) - 127), least);
    const std::int16_t is_zero = unsigned_bits == 0 ? -1 : 0;
    const auto counted = static_cast<std::int16_t>(exponent & ~is_zero);
    factors.exponents[i] = static_cast<std::int16_t>(counted | (kZeroExponent & is_zero));
    lowest = smaller(lowest, counted);
    highest = larger(highest, counted);
  }
  factors.lowest = lowest;
  factors.highest = highest;

  factors.zero_lanes = 0;
  for (unsigned lane = 0; lane < factors.width; lane += kStrip) {
    const std::int16_t* exponents = factors.exponents + factors.start(lane);
    std::int16_t top[kStrip];
    std::copy_n(exponents, kStrip, top);
    for (unsigned k = 1; k < factors.depth; ++k) {
      for (std::size_t j = 0; j < kStrip; ++j) top[j] = larger(top[j], exponents[k * kStrip + j]);
    }
    std::uint32_t zeros = 0;
    for (std::uint32_t j = 0; j < kStrip; ++j) zeros |= (top[j] == kZeroExponent ? 1U : 0U) << j;
    factors.zero_lanes |= std::uint64_t{zeros} << lane;
  }
}

}  // namespace kg::amdgcn::matrix
