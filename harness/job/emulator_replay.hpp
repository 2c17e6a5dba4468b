// A GPU shows that a case fails, and the emulator can often show the line that makes it fail.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// Runs the smallest case of each of a GPU's failures on the emulator. What that finds is added to the detail
/// of the failure's first case, and changes no verdict.
void replay_on_emulator(const Job& job, const Target& target, JobResults& found);

}  // namespace kg::job
