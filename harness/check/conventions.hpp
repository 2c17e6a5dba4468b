// Tells a kernel that follows another of its op's conventions from one that is wrong.
#pragma once

#include "check/verify.hpp"

namespace kg::check {

/// As `verify_all`. If another convention would make the result right, the failure names it.
Verified verify_with_conventions(const cases::Problem& problem, const loader::Kernel& kernel,
                                 const Reader& reader, Poison poison);

}  // namespace kg::check
