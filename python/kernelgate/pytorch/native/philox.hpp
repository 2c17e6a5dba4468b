// The random numbers that PyTorch draws on an H100. A test's tolerance was often chosen for the data of its
// seed.
#pragma once

#include <cstdint>
#include <span>

namespace kg::pytorch {

/// Each draw moves `offset` on.
struct Philox {
  /// In (0, 1].
  void draw_uniform(std::span<float> values);
  void draw_normal(std::span<float> values);
  /// From 0 up to `range`.
  void draw_integers(std::span<std::int64_t> values, std::uint64_t range);

  std::uint64_t seed = 0, offset = 0;
};

}  // namespace kg::pytorch
