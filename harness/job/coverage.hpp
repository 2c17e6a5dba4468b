// Whether a job has tested enough to give a verdict.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// After checking: notes as gaps the kernels that were never put to the test, and finds the known failures
/// that no longer fail.
void review_checks(Job& job, const std::map<const Target*, TargetPlan>& plans);

/// At the end: notes as gaps the plugins that were asked for and not used, and a job that did nothing.
void review_job(Job& job);

}  // namespace kg::job
