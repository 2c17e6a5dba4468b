#include "job/job_results.hpp"

#include <algorithm>

#include "support/median.hpp"

namespace kg::job {
namespace {

template <class T>
void move_onto(std::vector<T>& all, std::vector<T>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// `run` plans three times and reviews its timed cases twice, so its steps can give one reason again.
template <class T, class Text = std::identity>
void add_new(std::vector<T>& all, const std::vector<T>& more, Text text = {}) {
  for (const T& one : more) {
    if (std::ranges::count(all, std::invoke(text, one), text) == 0) all.push_back(one);
  }
}

}  // namespace

std::string Item::key() const {
  return fmt::format("{}\n{}\n{}\n{}", target->label, kernel->op, kernel->variant, name);
}

results::Series Item::series() const {
  return {target->plugin.backend,
          target->device.name,
          target->device.arch,
          "",
          kernel->op,
          kernel->variant,
          name};
}

double TimedCase::typical_us() const {
  std::vector<double> times(rows.size());
  std::ranges::transform(rows, times.begin(), &results::TimingRow::time_us);
  return median(times);
}

std::optional<double> TimedCase::speed_up() const {
  std::vector<double> ratios;
  for (const results::TimingRow& row : rows) {
    if (row.baseline_us) ratios.push_back(*row.baseline_us / row.time_us);
  }
  return ratios.empty() ? std::nullopt : std::optional(median(ratios));
}

std::vector<std::string> Untested::all() const {
  std::vector<std::string> reasons;
  add_new(reasons, of_job);
  for (const UntestedKernel& kernel : kernels) add_new(reasons, {kernel.text});
  add_new(reasons, cases);
  add_new(reasons, selection);
  return reasons;
}

void JobResults::add_to_detail(Failure& failure, const std::string& lines) {
  const Item& item = failure.first.item;
  std::string& detail = failure.first.outcome.detail;
  detail += (detail.empty() ? "" : "\n") + lines;
  for (CaseResult& result : cases) {
    if (result.item.kernel == item.kernel && result.item.name == item.name) result.outcome.detail = detail;
  }
}

void JobResults::add(JobResults more) {
  move_onto(cases, more.cases);
  move_onto(failures, more.failures);
  move_onto(tuned, more.tuned);
  move_onto(timed, more.timed);
  move_onto(counted, more.counted);
  was_to_time = was_to_time || more.was_to_time;
  coverage.add(more.coverage);
  lines_of_passes.merge(more.lines_of_passes);
  searched_cases += more.searched_cases;
  add_new(untested.of_job, more.untested.of_job);
  add_new(untested.kernels, more.untested.kernels, &UntestedKernel::text);
  add_new(untested.cases, more.untested.cases);
  add_new(untested.selection, more.untested.selection);
  matched_filters.merge(more.matched_filters);
  matched_variants.merge(more.matched_variants);
  move_onto(now_passing, more.now_passing);
  unused_waivers.merge(more.unused_waivers);
  move_onto(job_caveats, more.job_caveats);
  move_onto(files, more.files);
}

}  // namespace kg::job
