// Holds what a job did against what it was asked to do, and notes what is missing as untested.
#pragma once

#include "job/job.hpp"
#include "verdict/kernel_coverage.hpp"

namespace kg::job {

verdict::CaseFacts facts_of(const worker::PlannedCase& planned, const CaseOutcome& outcome);

UntestedKernel untested_kernel(Target& target, const worker::KernelInfo& kernel, Level level,
                               const std::string& why);

/// Before a step: the selectors that its plans match, and the kernels whose op has no suite.
JobResults review_plans(const Job& job, const Plans& plans);

/// After checking: listed shapes that did not run, ops of which nothing did, and suites with no kernel.
void review_checks(Job& job, JobResults& found, const Plans& plans);

/// After tuning or timing: kernels and listed shapes that have no time, and times that cannot be true.
/// `earlier` has the cases that the tuner gave up on.
void review_timing(Job& job, JobResults& found, const Plans& plans,
                   const std::vector<CaseResult>& earlier = {});

/// At the end: plugins that were not used, cases that no device could run, selectors that match nothing, and
/// a job that did nothing.
void review_job(const Job& job, JobResults& found);

/// For a job that only counts.
void review_counts(const Job& job, JobResults& found);

}  // namespace kg::job
