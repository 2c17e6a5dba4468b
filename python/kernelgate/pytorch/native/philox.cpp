#include "philox.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace kg::pytorch {
namespace {

using Words = std::array<std::uint32_t, 4>;

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).
Words scrambled(Words counter, std::uint64_t seed) {
  std::uint32_t key[] = {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)};
  for (int round = 0; round < 10; ++round, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
    const std::uint64_t a = std::uint64_t{0xD2511F53} * counter[0],
                        b = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {static_cast<std::uint32_t>(b >> 32) ^ counter[1] ^ key[0], static_cast<std::uint32_t>(b),
               static_cast<std::uint32_t>(a >> 32) ^ counter[3] ^ key[1], static_cast<std::uint32_t>(a)};
  }
  return counter;
}

/// Each thread of a grid has a sequence of its own, and makes `parts` values of each four words.
template <class Value, class Convert>
void draw(Philox& state, std::span<Value> values, std::size_t parts, const Convert& convert) {
  constexpr std::size_t kBlock = 256, kMostBlocks = std::size_t{132} * 8;
  const std::size_t threads = std::min((values.size() + kBlock - 1) / kBlock, kMostBlocks) * kBlock;
  for (std::size_t first = 0; first < values.size(); first += threads * parts, state.offset += 4) {
    const auto low = static_cast<std::uint32_t>(state.offset / 4),
               high = static_cast<std::uint32_t>(state.offset / 4 >> 32);
    for (std::uint32_t thread = 0; thread < threads; ++thread) {
      const Words words = scrambled({low, high, thread, 0}, state.seed);
      for (std::size_t part = 0, i = first + thread; part < parts && i < values.size(); ++part, i += threads)
        values[i] = convert(words, part);
    }
  }
}

float fraction(std::uint32_t word, float of = 1) {
  return std::fma(static_cast<float>(word), 0x1p-32F * of, 0x1p-33F * of);
}

}  // namespace

void Philox::draw_uniform(std::span<float> values) {
  draw(*this, values, 4, [](const Words& words, std::size_t part) { return fraction(words[part]); });
}

void Philox::draw_normal(std::span<float> values) {
  draw(*this, values, 4, [](const Words& words, std::size_t part) {
    const float radius = std::sqrt(-2 * std::log(fraction(words[part & 2])));
    const float angle = fraction(words[part | 1], 2 * std::numbers::pi_v<float>);
    return radius * (part % 2 == 0 ? std::sin(angle) : std::cos(angle));
  });
}

void Philox::draw_integers(std::span<std::int64_t> values, std::uint64_t range) {
  const bool is_wide = range >= 1 << 28;
  draw(*this, values, is_wide ? 2 : 4, [&](const Words& words, std::size_t part) {
    const std::uint64_t bits =
        is_wide ? std::uint64_t{words[2 * part]} << 32 | words[2 * part + 1] : words[part];
    return static_cast<std::int64_t>(bits % range);
  });
}

}  // namespace kg::pytorch
