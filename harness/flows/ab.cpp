#include "flows/ab.hpp"

#include <set>

#include "cost/files.hpp"
#include "flows/job_flow.hpp"
#include "gate/compare.hpp"
#include "results/common_timer.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

/// The number of runs at each look.
std::vector<int> plan_looks(const Experiment& experiment) {
  std::vector<int> looks = {experiment.runs};
  while (looks.back() < experiment.most_runs)
    looks.push_back(std::min(2 * looks.back(), experiment.most_runs));
  return looks;
}

bool looks_slower(const gate::CaseComparison& result) {
  return result.verdict() == gate::CaseVerdict::kSame && result.judgement.ratio > 1 + result.floor;
}

}  // namespace

TimeOnce bench_once(job::JobRequest request) {
  request.runs = 1;
  request.configs = "tuned";
  return [request](const fs::path& out, const std::vector<std::string>& filters) {
    JobOrder order{JobKind::kBench, request};
    order.request.out = out;
    order.request.selection.filters = filters;
    const FinishedJob finished = run_job(order);
    if (finished.write_error) std::rethrow_exception(finished.write_error);
    // A failing or unsupported case leaves a row, which the gate will report.
    if (!finished.found.files.empty()) return;
    const std::string message = fmt::format("the {} could not be timed:\n  {}", out.filename().string(),
                                            join(finished.found.untested.all(), "\n  "));
    if (finished.exit_code() == Exit::kFailed) throw Error(Exit::kFailed, message);
    throw NothingToTime(message);
  };
}

gate::Comparison compare_runs(const fs::path& folder, const gate::Policy& policy) {
  results::ResultSet base;
  results::ResultSet head(base.catalog());
  base.load(folder / "base");
  head.load(folder / "head");
  results::use_common_timer(base, head, results::BaseAndHead::kInterleaved);
  return gate::compare(
      base, head, policy,
      gate::compare_costs(cost::read_costs(folder / "base"), cost::read_costs(folder / "head"), policy));
}

gate::Comparison run_ab(const Experiment& experiment, gate::Policy policy) {
  const std::vector<int> looks = plan_looks(experiment);
  policy.false_alarms /= static_cast<double>(looks.size());
  policy.paired = true;
  policy.runs_to_share = experiment.runs;
  policy.card_spread = 0;  // Both sides run here, whatever their plugins call the card.
  policy.required_archs.clear();
  const std::pair<const char*, const TimeOnce&> sides[] = {{"base", experiment.base},
                                                           {"head", experiment.head}};
  for (const auto& side : sides) fs::create_directories(experiment.folder / side.first);

  gate::Comparison outcome;
  std::vector<std::string> filters = policy.filters;
  std::set<std::string> open;
  int done = 0;
  for (const int runs : looks) {
    Progress progress(done == 0 ? "ab" : fmt::format("ab, {} again", counted(std::ssize(filters), "case")),
                      2 * (runs - done));
    for (; done < runs; ++done) {
      // Base, head, head, base: a steady drift of the machine then falls on both alike.
      for (const int turn : {done % 2, 1 - done % 2}) {
        const auto& [name, time_once] = sides[turn];
        time_once(experiment.folder / name, filters);
        progress.step(fmt::format("{}, run {}", name, done + 1));
      }
    }
    // While more runs can still settle a noisy case at the usual limit, it does not pass at the wider one.
    policy.excuses_noisy_cases = runs == looks.back();
    outcome = compare_runs(experiment.folder, policy);

    // The late looks cost the most, so they serve only to get a verdict where there is none.
    const bool late = done >= kLateRunsFactor * experiment.runs;
    if (late && outcome.exit() != Exit::kNoVerdict) break;
    const std::set<std::string> looked_at = std::exchange(open, {});
    for (const gate::CaseComparison& result : outcome.cases) {
      const bool is_open =
          result.verdict() == gate::CaseVerdict::kInconclusive || (!late && looks_slower(result));
      // A case that was left out of a look stays out, so that every case is looked at only as planned.
      const std::string name = outcome.catalog->series(result.series).name();
      if (is_open && (looked_at.empty() || looked_at.contains(name))) open.insert(name);
    }
    if (open.empty()) break;
    filters.assign(open.begin(), open.end());
  }
  return outcome;
}

}  // namespace kg::flows
