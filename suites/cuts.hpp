// The offsets of `segmented_reduce`.
#pragma once

#include <algorithm>
#include <array>
#include <kernelgate/generator.hpp>

namespace cuts {

/// Segments come in groups that span their mean length times their number, so any offset is quick to find.
inline constexpr std::int64_t kGroup = 8;

/// Cuts a group at random places. Some cuts fall together or on an end, which makes empty segments.
inline std::int64_t offset_of(std::uint64_t key, std::int64_t segment, std::int64_t segments,
                              std::int64_t length) {
  const std::int64_t start = segment / kGroup * kGroup;
  if (segment == start || segment == segments) return segment * length;
  const std::int64_t size = std::min(kGroup, segments - start);
  const std::int64_t span = size * length;
  std::array<std::int64_t, kGroup> cuts{};
  for (std::int64_t i = 1; i < size; ++i) {
    const std::uint64_t bits = kg::random_bits(key, start + i);
    cuts[i] = bits % 6 == 0    ? cuts[i - 1]
              : bits % 16 == 1 ? span
                               : static_cast<std::int64_t>((bits >> 8) % (span + 1));
  }
  std::nth_element(cuts.begin(), cuts.begin() + (segment - start), cuts.begin() + size);
  return start * length + cuts[segment - start];
}

}  // namespace cuts
