// The EXL3 codebooks for the cpu kernels.
#pragma once

#include "cpu/element.hpp"

namespace kg::cpu {

/// Each sum and product here is exact in fp32, so the conversion to fp16 is the one rounding.
inline Half exl3_value(std::int64_t book, std::uint16_t code) {
  const auto half = [](std::uint32_t bits) -> float {
    return std::bit_cast<Half>(static_cast<std::uint16_t>(bits));
  };
  if (book == 2) {
    const std::uint32_t mixed = code * 0x83DCD12DU;
    const std::uint32_t pairs = (mixed & 0x00FF00FF) + (mixed >> 8 & 0x00FF00FF);
    return Half(half(0x6400 + pairs + (pairs >> 16)) * half(0x1EEE) + half(0xC931));
  }
  const std::uint32_t mixed = book == 0 ? code * 89226354U + 64248484U : code * 0xCBAC1FEDU;
  return Half(half((mixed & 0x8FFF) ^ 0x3B60) + half((mixed >> 16 & 0x8FFF) ^ 0x3B60));
}

}  // namespace kg::cpu
