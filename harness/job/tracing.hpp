// Checks cases, and keeps track of the code that they run.
#pragma once

#include "coverage/code_map.hpp"
#include "job/job.hpp"

namespace kg::job {

struct TracedCase {
  worker::PlannedCase planned;
  CaseOutcome outcome;
  coverage::TracedPoints traced;
  std::vector<coverage::IntegerComparison> comparisons;
};

/// For one target. On a real device it only checks.
class TracingChecker {
 public:
  TracingChecker(Job& job, Target& target) : job_(job), target_(target) {}

  /// A case that the journal has is not run again.
  TracedCase check(const worker::KernelInfo& kernel, const worker::PlannedCase& planned,
                   check::Steps steps = check::Steps::kAll);

  Job& job() const { return job_; }
  Target& target() const { return target_; }
  const coverage::CodeMap& code() const { return code_; }
  /// Of the user's own files, by the paths that a message would show.
  coverage::SourceCoverage coverage(const TargetPlan& plan) const;

 private:
  Job& job_;
  Target& target_;
  coverage::CodeMap code_;
};

}  // namespace kg::job
