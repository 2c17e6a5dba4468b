// The cases of a suite. They depend on nothing but the suite and the level: a seed changes only the data.
#pragma once

#include "cases/case.hpp"
#include "support/level.hpp"

namespace kg::cases {

/// The full level includes the quick one; the huge level stands alone.
std::vector<Case> generate(const loader::Suite& suite, Level level);

/// Further cases of that level, for a kernel that takes views.
std::vector<Case> view_cases(const loader::Suite& suite, Level level);

/// Further cases of the huge level, for a device that can run a sample of the blocks.
std::vector<Case> sampled_huge_cases(const loader::Suite& suite);

/// The suite's shapes to time, or else two of the harness's choice.
std::vector<Case> timed_cases(const loader::Suite& suite, bool on_gpu);

}  // namespace kg::cases
