// The steps by which a failing case shrinks.
#pragma once

#include "cases/case.hpp"

namespace kg::cases {

/// Cases a step simpler than `c` that the kernel allows, the boldest step first. Following them always ends.
std::vector<Case> simpler_cases(const loader::Kernel& kernel, const Case& c);

}  // namespace kg::cases
