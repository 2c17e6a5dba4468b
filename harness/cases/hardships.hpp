// A hardship is one way to vary a case at the same shape: a layout, a set of values, an option or a
// configuration.
#pragma once

#include "cases/problem.hpp"

namespace kg::cases {

/// The names of those that the case has, such as "offset:x" and "values:large".
std::vector<std::string> hardships_of(const Problem& problem);

/// The search tries these in order. The first has the options too, and the last the values and the rarer
/// layouts.
enum class HardshipKind : std::uint8_t { kConfiguration, kLayout, kOther };
HardshipKind kind_of_hardship(std::string_view name);

/// The name for running with one tunable away from its default, as in "threads=64".
std::string configuration_hardship(std::string_view setting);

/// The case with each other value of each option.
std::vector<Case> with_each_option(const Case& c);

/// The case with each further layout or set of values that its tensors allow.
std::vector<Case> hardened(const Problem& problem);

}  // namespace kg::cases
