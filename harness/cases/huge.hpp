// Cases whose tensors pass 2^31 elements and bytes, where an offset of 32 bits or a grid overflows.
#pragma once

#include "cases/problem.hpp"

namespace kg::cases {

/// `plain` has a case for each dtype, and `variants` one for each combination of options.
std::vector<Case> huge_cases(const std::vector<Case>& plain, const std::vector<Case>& variants);

/// Cases that few GPUs could hold: dense tensors past 2^32 elements, and more rows than a grid has blocks.
std::vector<Case> cases_past_most_gpus(const std::vector<Case>& plain);

}  // namespace kg::cases
