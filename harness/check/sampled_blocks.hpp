// Checks a case that is too large for the simulator or the emulator, by running some of its blocks.
#pragma once

#include "check/trial.hpp"

namespace kg::check {

bool can_sample_blocks(const loader::Device& device, const cases::Problem& problem);

/// Calls the kernel once, and verifies what the blocks that ran have written. Throws Stop if that is wrong,
/// or with SkipCause::kUnable if a sample cannot tell.
void check_sampled_blocks(Subject& subject, const TunableValues& config);

}  // namespace kg::check
