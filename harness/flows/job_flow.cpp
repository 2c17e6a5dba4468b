#include "flows/job_flow.hpp"

#include <algorithm>

#include "cost/files.hpp"
#include "coverage/lcov.hpp"
#include "job/coverage.hpp"
#include "job/result_rows.hpp"
#include "job/steps.hpp"
#include "support/progress.hpp"

namespace kg::flows {
namespace {

/// A long job keeps a journal, so that a kill does not lose what is done.
void start_journal(job::Job& job, JobKind kind, bool resume) {
  if (kind != JobKind::kTune && kind != JobKind::kRun) return;
  const bool resumed =
      job.journal.start(job.request.out, job.signature(kind == JobKind::kTune ? "tune" : "run"), resume);
  if (!resume) return;
  log_line(resumed ? "resuming an unfinished job"
                   : "no unfinished job has these options and plugins; starting afresh");
}

void write_results(job::Job& job, job::JobResults& found) {
  if (!found.coverage.files.empty())
    write_file(found.files.emplace_back(coverage::coverage_file(job.request.out, job.run)),
               to_lcov(found.coverage));
  std::ranges::move(cost::publish_costs(job.request.out, found.counted), std::back_inserter(found.files));
  // The timings last: with them there, the job is whole.
  std::ranges::move(job.publish_once("checks", check_rows(job, found)), std::back_inserter(found.files));
  std::ranges::move(job.publish_once("timings", timing_rows(found)), std::back_inserter(found.files));
  job.journal.finish();
}

}  // namespace

FinishedJob run_job(JobOrder order) {
  FinishedJob finished{std::make_unique<job::Job>(std::move(order.request))};
  job::Job& job = *finished.job;
  job::JobResults& found = finished.found;
  const auto has_step = [&](JobKind step) { return order.kind == step || order.kind == JobKind::kRun; };

  start_journal(job, order.kind, order.resume);
  const bool checks_and_counts = order.kind == JobKind::kCheckAndCount;
  if (has_step(JobKind::kCheck) || checks_and_counts) found.add(check_all(job));
  if (has_step(JobKind::kCount) || checks_and_counts) found.add(count_all(job, found));
  if (order.kind == JobKind::kCount) review_counts(job, found);
  if (has_step(JobKind::kTune)) found.add(tune_all(job));
  if (has_step(JobKind::kBench)) found.add(bench_all(job, found));
  if (order.check_choices) finished.checked_choices = check_choices(job, found);
  review_job(job, found);
  try {
    write_results(job, found);
  } catch (const Error&) {
    finished.write_error = std::current_exception();
    found.untested.of_job.emplace_back("the results could not be written");
  }
  return finished;
}

}  // namespace kg::flows
