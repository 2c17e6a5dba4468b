#pragma once

#include <cstddef>
#include <span>
#include <vector>

/// The first, generous stage of the search for steps.
namespace kg::gate {

/// A level counts once this many points have held it.
constexpr std::size_t kLasting = 3;

/// The indices of the values that are not spikes: excursions beyond `far` that do not last.
std::vector<std::size_t> without_spikes(std::span<const double> values, double far);

/// Where the values may change their level, with at least kLasting of them between any two such places.
/// It merges the most alike neighbours until none are alike, so its cost is n log n.
std::vector<std::size_t> candidate_steps(std::span<const double> values, double noise);

}  // namespace kg::gate
