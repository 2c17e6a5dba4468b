// The rows of a huge pool that one call uses. On a simulated device only those are given data, and the rest
// takes no memory.
#pragma once

#include "check/verify.hpp"

namespace kg::check {

bool fills_only_used_rows(const loader::Device& device, const cases::Problem& problem);

/// What the reference reads or expects of the huge pools. `reader` need only give the inputs. Throws Stop if
/// that is too much to hold.
std::vector<Span> used_rows(const cases::Problem& problem, const loader::Kernel& kernel,
                            const Reader& reader);

}  // namespace kg::check
