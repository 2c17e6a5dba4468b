#include "job/failures.hpp"

#include <algorithm>
#include <set>

#include "support/progress.hpp"

namespace kg::job {
namespace {

/// A kernel that is wrong in many ways must not hold up the verdict for long.
constexpr int kMostShrunk = 10;

bool same_cause(const Outcome& a, const Outcome& b) {
  return a.status == b.status && a.check == b.check && a.title == b.title && a.where == b.where;
}

/// Takes the boldest step that still fails in the same way, until none does or the time is up.
CaseResult shrink(const Job& job, CaseResult smallest, double seconds) {
  const Stopwatch watch;
  const Item item = smallest.item;
  worker::Worker& worker = *item.target->worker;
  const std::string configs = smallest.outcome.config.empty() ? "default" : smallest.outcome.config;
  std::set<std::string> tried;
  for (bool moved = true; moved && watch.seconds() < seconds && item.target->open();) {
    moved = false;
    for (const std::string& name :
         worker.ask(worker::SimplifyRequest{item.kernel->index, smallest.item.name})) {
      if (watch.seconds() > seconds || !item.target->open()) break;
      if (!tried.insert(name).second) continue;
      const Outcome outcome =
          worker.check({item.kernel->index, name, static_cast<std::uint64_t>(job.settings.seed), configs});
      if (!same_cause(outcome, smallest.outcome)) continue;
      // A case that a known failure excuses would not replay as a failure.
      const CaseResult step = job.judge({item.target, item.kernel, name}, smallest.level, outcome);
      if (step.known != nullptr) continue;
      smallest = step;
      moved = true;
      break;
    }
  }
  return smallest;
}

/// Groups one target's failures by cause. With `seconds`, each cause is shrunk for at most that long.
std::vector<Failure> find_causes(const Job& job, const std::vector<CaseResult>& results, double seconds) {
  std::vector<Failure> causes;
  std::vector<CaseResult> cheapest;
  for (const CaseResult& result : results) {
    if (!results::is_failure(result.outcome.status)) continue;
    const auto found = std::find_if(causes.begin(), causes.end(), [&](const Failure& cause) {
      return cause.first.item.kernel == result.item.kernel && same_cause(cause.first.outcome, result.outcome);
    });
    const std::size_t index = found - causes.begin();
    if (found == causes.end()) {
      causes.push_back({result});
      cheapest.push_back(result);
    }
    causes[index].cases.push_back(result.item.name);
    if (result.cost < cheapest[index].cost) cheapest[index] = result;
  }
  for (std::size_t i = 0; i < causes.size(); ++i) {
    // Each step on a hang would cost a whole timeout.
    const bool shrinks = i < kMostShrunk && cheapest[i].outcome.status != Status::kHang;
    const CaseResult smallest = shrinks ? shrink(job, cheapest[i], seconds) : cheapest[i];
    causes[i].smallest = smallest.item.name;
    causes[i].replay = job.replay(smallest.item, smallest.level, smallest.outcome);
  }
  return causes;
}

}  // namespace

void add_results(Job& job, const std::vector<CaseResult>& results, double shrink_seconds) {
  const std::vector<Failure> causes = find_causes(job, results, shrink_seconds);
  const std::lock_guard lock(job.mutex);
  job.cases.insert(job.cases.end(), results.begin(), results.end());
  job.failures.insert(job.failures.end(), causes.begin(), causes.end());
}

}  // namespace kg::job
