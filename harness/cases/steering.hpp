// Changes a case's sizes and options, so that the code may take another path.
#pragma once

#include <span>

#include "cases/case.hpp"

namespace kg::cases {

/// The code computed `from`, and would have gone another way with `to`.
struct SteeringGoal {
  std::int64_t from = 0, to = 0;
  bool is_exact = false;  ///< Coming near is of no use.
};

/// Guesses how the number follows from each key: as the key itself, a multiple, a quotient or a remainder.
/// `constants` are further divisors to try.
std::vector<Case> steered(const Case& c, SteeringGoal goal, std::span<const std::int64_t> constants);

/// The case with a few random changes, many of them to a size that is near one of `constants`.
std::vector<Case> changed_at_random(const Case& c, std::span<const std::int64_t> constants,
                                    std::uint64_t key);

/// The case with more and more of the keys of `donor`. First its sizes are rounded up to those of the
/// ascending `divisors` that divide the donor's.
std::vector<Case> blended(const Case& c, const Case& donor, std::span<const std::int64_t> divisors);

}  // namespace kg::cases
