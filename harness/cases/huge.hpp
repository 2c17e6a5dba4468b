// Cases whose tensors pass 2^31 elements and bytes, where an offset of 32 bits or a grid overflows.
#pragma once

#include "cases/problem.hpp"

namespace kg::cases {

/// `plain` has a case for each dtype, and `variants` one for each combination of options.
std::vector<Case> huge_cases(const std::vector<Case>& plain, const std::vector<Case>& variants);

}  // namespace kg::cases
