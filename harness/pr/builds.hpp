#pragma once

#include "gate/outcome.hpp"
#include "pr/version.hpp"

namespace kg::pr {

/// Adds what the compilers show: code that no longer compiles, lost backends and archs, and new spills.
void compare_builds(const Version& base, const Version& head, gate::Outcome& outcome);

}  // namespace kg::pr
