// From failed cases to causes, and from a cause to its simplest case.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// Adds one target's results to the job, with their causes.
void add_results(Job& job, const std::vector<CaseResult>& results, double shrink_seconds);

}  // namespace kg::job
