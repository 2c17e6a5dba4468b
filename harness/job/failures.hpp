// From failed cases to causes, and from a cause to its simplest case.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// Whether showing `shown` says all that `other` would.
bool stands_for(const CaseOutcome& shown, const CaseOutcome& other);

/// Groups one target's failures by cause. With `seconds`, each cause is shrunk for at most that long.
std::vector<Failure> find_causes(const Job& job, const std::vector<CaseResult>& results, double seconds);

}  // namespace kg::job
