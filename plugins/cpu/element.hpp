// Float elements for the cpu kernels. Written apart from the conversions that the references use.
#pragma once

#include <bit>
#include <kernelgate/kernel.hpp>
#include <kernelgate/parallel.hpp>

namespace kg::cpu {

struct Half {
  std::uint16_t bits;

  Half() = default;
  explicit Half(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t rest = word & 0x7FFFFFFF;
    std::uint32_t code = 0;
    if (rest >= 0x47800000) {
      code = rest > 0x7F800000 ? 0x7E00 : 0x7C00;
    } else if (rest < 0x38800000) {  // Adding 0.5 makes the hardware round to a multiple of 2^-24.
      code = std::bit_cast<std::uint32_t>(std::bit_cast<float>(rest) + 0.5F) - 0x3F000000;
    } else {
      code = (rest - 0x38000000 + 0xFFF + (rest >> 13 & 1)) >> 13;
    }
    bits = static_cast<std::uint16_t>(code | (word >> 16 & 0x8000));
  }

  operator float() const {
    const std::uint32_t rest = (bits & 0x7FFFU) << 13;
    const float magnitude =
        rest >= 0x0F800000 ? std::bit_cast<float>(rest | 0x7F800000) : std::bit_cast<float>(rest) * 0x1p112F;
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(magnitude) | (bits & 0x8000U) << 16);
  }
};

struct BFloat {
  std::uint16_t bits;

  BFloat() = default;
  explicit BFloat(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const bool nan = (word & 0x7FFFFFFF) > 0x7F800000;
    bits = static_cast<std::uint16_t>(nan ? 0x7FC0 : (word + 0x7FFF + (word >> 16 & 1)) >> 16);
  }

  operator float() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16); }
};

/// Calls `body` with a value of the element type that `dtype` names.
template <class Body>
void with_float(DType dtype, Body&& body) {
  if (dtype == f32) return body(float{});
  if (dtype == f16) return body(Half{});
  if (dtype == bf16) return body(BFloat{});
  throw Unsupported(std::string("no kernel for ") + name_of(dtype));
}

/// The same, for an op that has only f16 and bf16.
template <class Body>
void with_half(DType dtype, Body&& body) {
  if (dtype == f16) return body(Half{});
  body(BFloat{});
}

/// Calls `body(row)` for every row on all cores, in blocks of about the tunable "block" elements.
template <class Body>
void for_each_row(const Call& call, std::int64_t rows, std::int64_t cols, Body&& body) {
  const std::int64_t block = call.config("block") / std::max<std::int64_t>(cols, 1);
  parallel_for(rows, block, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t row = first; row < last; ++row) body(row);
  });
}

}  // namespace kg::cpu
