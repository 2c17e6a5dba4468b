// The EXL3 format: three codebooks from 16-bit codes to fp16, and tiles of overlapping codes.
#pragma once

#include <array>
#include <kernelgate/dtype.hpp>
#include <span>
#include <vector>

namespace kg::suites::exl3 {

inline constexpr int kTile = 16;

/// The fp16 bits of a code. Sums and products of fp16 numbers are exact in fp64, so each rounds once.
inline std::uint16_t value(int book, std::uint32_t code) {
  if (book == 2) {
    const std::uint32_t x = code * 0x83DCD12DU;
    const std::uint32_t bytes = (x & 0xFF) + (x >> 8 & 0xFF) + (x >> 16 & 0xFF) + (x >> 24);
    return encode(f16, (1024 + bytes) * decode(f16, 0x1EEE) + decode(f16, 0xC931));
  }
  const std::uint32_t x = book == 0 ? code * 89226354U + 64248484U : code * 0xCBAC1FEDU;
  const std::uint32_t halves = (x & 0x8FFF8FFF) ^ 0x3B603B60;
  return encode(f16, decode(f16, halves & 0xFFFF) + decode(f16, halves >> 16));
}

/// The values of all 65,536 codes.
inline std::span<const std::uint16_t> codebook(int book) {
  static const auto books = [] {
    std::array<std::vector<std::uint16_t>, 3> all;
    for (int each = 0; each < 3; ++each) {
      for (std::uint32_t code = 0; code <= 0xFFFF; ++code) all[each].push_back(value(each, code));
    }
    return all;
  }();
  return books.at(book);
}

/// Bit `at` of a tile's circular string, which runs from the top of each little-endian 32-bit word.
inline unsigned bit(std::span<const std::uint16_t> tile, unsigned at) {
  return tile[at / 16 ^ 1] >> (15 - at % 16) & 1;
}

/// The 16 rows, one after another, that a row of tiles with `bits` bits a weight stands for.
inline std::vector<std::uint16_t> reconstruct(std::span<const std::uint16_t> words, int book, int bits) {
  const std::span<const std::uint16_t> values = codebook(book);
  const std::size_t tile_words = kTile * bits;
  const std::size_t n = words.size() / bits;
  std::vector<std::uint16_t> rows(kTile * n);
  for (std::size_t b = 0; b < n / kTile; ++b) {
    const auto tile = words.subspan(b * tile_words, tile_words);
    // Code t is the 16 bits that end with the t-th group, so the first codes begin at the string's end.
    std::uint16_t code = 0;
    for (int at = 256 * bits - 16; at < 256 * bits; ++at) code = code << 1 | bit(tile, at);
    for (int t = 0; t < 256; ++t) {
      for (int at = t * bits; at < (t + 1) * bits; ++at) code = code << 1 | bit(tile, at);
      const int l = t / 8;
      const int j = t % 8;
      rows[(2 * (l % 4) + j % 2 + 8 * (j / 2 % 2)) * n + kTile * b + l / 4 + 8 * (j / 4)] = values[code];
    }
  }
  return rows;
}

}  // namespace kg::suites::exl3
