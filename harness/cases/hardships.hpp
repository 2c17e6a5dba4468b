// A hardship is one way to make a case harder at the same shape: a layout, or a set of values.
#pragma once

#include "cases/problem.hpp"

namespace kg::cases {

/// The names of those that the case has, such as "offset:x" and "values:large".
std::vector<std::string> hardships_of(const Problem& problem);

/// Whether a hardship of that name changes only where the tensors lie.
bool is_of_layout(std::string_view hardship);

/// The case with each further hardship that its tensors allow.
std::vector<Case> hardened(const Problem& problem);

}  // namespace kg::cases
