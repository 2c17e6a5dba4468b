// Few cases in which every pair of options, layouts and values meets.
#pragma once

#include "cases/case.hpp"

namespace kg::cases {

/// `base` with each combination of the suite's options, the defaults first. Past `most` of them, a fixed
/// random choice.
std::vector<Case> option_combinations(const Case& base, std::size_t most);

enum class Pairs {
  kAll,
  kWithValues,  ///< Only pairs of a set of values and something else.
  kSingles,     ///< Each layout once.
  kOptions      ///< Each value of an option once.
};

/// A small subset of `pool` with all of the pool's pairs.
std::vector<Case> cover(const std::vector<Case>& pool, Pairs pairs);

}  // namespace kg::cases
