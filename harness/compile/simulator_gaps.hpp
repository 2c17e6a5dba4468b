// Tells a source that does not compile from one that only the simulator cannot compile.
#pragma once

#include <vector>

#include "compile/build.hpp"

namespace kg::compile {

/// The simulator's headers are an imitation, so where a vendor's own compiler took the same lines, its
/// failure is a gap of its own. Such a build becomes a skipped one. It is left to the emulator if that will
/// run all of its code, and otherwise has no verdict.
void excuse_simulator_gaps(std::vector<Product>& products);

}  // namespace kg::compile
