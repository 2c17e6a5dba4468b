// A whole check, cost, tune, bench or run: its steps in order, the review of what ran, and the result files.
#pragma once

#include <exception>
#include <memory>

#include "job/export_checks.hpp"
#include "job/job.hpp"

namespace kg::flows {

enum class JobKind { kCheck, kCount, kCheckAndCount, kTune, kBench, kRun };

struct JobOrder {
  JobKind kind = JobKind::kCheck;
  job::JobRequest request;
  bool resume = false;         ///< For kTune and kRun, which keep a journal.
  bool check_choices = false;  ///< For kTune: check the chosen configurations on other shapes.
};

struct FinishedJob {
  std::unique_ptr<job::Job> job;  ///< The results point into it.
  job::JobResults found;
  std::vector<job::CheckedChoice> checked_choices;
  /// Why the result files could not be written. The findings can still be shown before this is thrown.
  std::exception_ptr write_error;

  Exit exit_code() const { return job->exit_code(found); }
};

FinishedJob run_job(JobOrder order);

}  // namespace kg::flows
