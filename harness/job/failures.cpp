#include "job/failures.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

/// A kernel that is wrong in many ways must not hold up the verdict for long.
constexpr int kMostShrunk = 10;

/// An error's message without what changes from case to case: its numbers, and any word that has one.
std::vector<std::string> wording_of(const std::string& message) {
  std::vector<std::string> words = split(message, ' ');
  std::erase_if(words, [](const std::string& word) { return word.find_first_of("0123456789") != word.npos; });
  return words;
}

/// A NaN seldom has the cause of a miss that rounding would explain.
bool are_apart(const check::Miss& gross, const check::Miss& slight) {
  return gross.is_not_finite && !slight.is_not_finite && std::isfinite(std::ranges::min(slight.roundings));
}

/// The index of the first of `causes` that stands for a kernel's failure, or else their number.
std::size_t cause_of(const std::vector<Failure>& causes, const Item& item, const CaseOutcome& outcome) {
  const auto found = std::ranges::find_if(causes, [&](const Failure& cause) {
    return cause.first.item.kernel == item.kernel && stands_for(cause.first.outcome, outcome);
  });
  return found - causes.begin();
}

/// Takes the boldest step that still fails in the same way, until none does or the time is up.
CaseResult shrink(const Job& job, const std::vector<Failure>& causes, CaseResult smallest, double seconds) {
  const Stopwatch watch;
  const Item item = smallest.item;
  const std::size_t cause = cause_of(causes, item, smallest.outcome);
  worker::Worker& worker = *item.target->worker;
  const std::string configs = smallest.outcome.config.empty() ? "default" : smallest.outcome.config;
  std::set<std::string> tried;
  for (bool moved = true; moved && watch.seconds() < seconds && item.target->open();) {
    moved = false;
    for (const std::string& name :
         worker.ask(worker::SimplifyRequest{item.kernel->index, smallest.item.name})) {
      if (watch.seconds() > seconds || !item.target->open()) break;
      if (!tried.insert(name).second) continue;
      const CaseOutcome outcome =
          worker.check({item.kernel->index, name, static_cast<std::uint64_t>(job.request.seed), configs});
      if (cause_of(causes, item, outcome) != cause) continue;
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

}  // namespace

bool stands_for(const CaseOutcome& shown, const CaseOutcome& other) {
  const auto is_shown = [&](const std::string& place) {
    return std::ranges::any_of(shown.finding_places, std::bind_front(check::is_same_place, place));
  };
  return shown.status == other.status && shown.check_name() == other.check_name() &&
         shown.title == other.title && shown.where == other.where && !are_apart(shown.miss, other.miss) &&
         !are_apart(other.miss, shown.miss) && std::ranges::all_of(other.finding_places, is_shown) &&
         (shown.check != CheckKind::kLaunch || wording_of(shown.detail) == wording_of(other.detail));
}

std::vector<Failure> find_causes(const Job& job, const std::vector<CaseResult>& results, double seconds) {
  std::vector<Failure> causes;
  std::vector<CaseResult> cheapest;
  for (const CaseResult& result : results) {
    if (!results::is_failure(result.outcome.status)) continue;
    const std::size_t index = cause_of(causes, result.item, result.outcome);
    if (index == causes.size()) {
      causes.push_back({result});
      cheapest.push_back(result);
    }
    causes[index].cases.push_back(result.item.name);
    if (result.cost < cheapest[index].cost) cheapest[index] = result;
  }
  for (std::size_t i = 0; i < causes.size(); ++i) {
    // Each step on a hang would cost a whole timeout.
    const bool shrinks = i < kMostShrunk && cheapest[i].outcome.status != Status::kHang;
    const CaseResult smallest = shrinks ? shrink(job, causes, cheapest[i], seconds) : cheapest[i];
    causes[i].smallest = smallest.item.name;
    causes[i].replay = job.replay(smallest.item, smallest.level, smallest.outcome);
  }
  return causes;
}

}  // namespace kg::job
