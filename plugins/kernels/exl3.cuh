// The EXL3 codebooks, two codes at a time.
#pragma once

#include <kernelgate/gpu.hpp>

namespace kg::gpu::rowwise {

/// Books 0 and 1 add the halves of the mixed code. Book 2, with SumsBytes, adds its bytes.
template <bool SumsBytes>
struct Codebook {
  unsigned multiplier, addend;

  __device__ __forceinline__ Vec<Half, 2> operator()(unsigned first, unsigned second) const {
    const auto halves = [](unsigned word) { return bit_cast<Vec<Half, 2>>(word); };
    const unsigned a = first * multiplier + addend;
    const unsigned b = second * multiplier + addend;
    if constexpr (SumsBytes) {
      // The fp16 number 1024 + s has the bits 0x6400 + s.
      const unsigned sums = dp4a(a, 0x01010101U, 0x6400U) + (dp4a(b, 0x01010101U, 0x6400U) << 16);
      return half2_fma(halves(sums), halves(0x1EEE1EEE), halves(0xC931C931));
    } else {
      const unsigned lows = __byte_perm(a, b, 0x5410);
      const unsigned highs = __byte_perm(a, b, 0x7632);
      return half2_add(halves((lows & 0x8FFF8FFF) ^ 0x3B603B60), halves((highs & 0x8FFF8FFF) ^ 0x3B603B60));
    }
  }
};

template <class Body>
void with_codebook(const Call& call, Body&& body) {
  const std::int64_t book = call.integer("book");
  if (book == 2) return body(Codebook<true>{0x83DCD12D, 0});
  body(book == 0 ? Codebook<false>{89226354, 64248484} : Codebook<false>{0xCBAC1FED, 0});
}

}  // namespace kg::gpu::rowwise
