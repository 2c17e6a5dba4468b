#include "gate/compare.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "gate/coverage.hpp"
#include "gate/timings.hpp"
#include "gate/untested.hpp"
#include "support/text.hpp"

namespace kg::gate {
namespace {

using results::ResultSet;

void note_differences(Comparison& outcome) {
  constexpr std::size_t kMostNotes = 8;
  std::map<std::string, std::int64_t> counts;
  for (const CaseComparison& result : outcome.cases) {
    std::set<std::string> phrases;
    for (const auto& [part, phrase] : result.differs) {
      phrases.insert(part == &results::Setup::config ? "the chosen configuration" : phrase);
    }
    for (const std::string& phrase : phrases) {
      if (counts.size() < kMostNotes || counts.contains(phrase)) ++counts[phrase];
    }
  }
  for (const auto& [phrase, count] : counts) {
    outcome.notes.push_back(fmt::format("The sides differ in {}: {}.", counted(count, "case"), phrase));
  }
}

void note_base(const ResultSet& base, const Policy& policy, Comparison& outcome) {
  for (const ShardSet& set : shard_sets(base, policy)) {
    if (set.missing_count == 0) continue;
    outcome.notes.push_back(fmt::format("The base lacks {} of {} shards on {}.", set.missing_count, set.count,
                                        outcome.catalog->target(set.target).place(true)));
  }
}

void doubt_if_nothing_compared(const ResultSet& base, const ResultSet& head, Comparison& outcome) {
  const auto compared = [](const CaseComparison& c) { return c.compared(); };
  if (std::any_of(outcome.cases.begin(), outcome.cases.end(), compared)) return;
  if (outcome.costs.compared > 0 && base.timings().empty() && head.timings().empty()) return;
  // Checks alone can pass, but not in place of times that had nothing to be compared with.
  if (outcome.checks_compared > 0 && outcome.count(CaseVerdict::kNew) == 0) return;
  const auto is_empty = [](const ResultSet& set) { return set.timings().empty() && set.checks().empty(); };
  outcome.inconclusive_reasons.emplace_back(is_empty(head)   ? "The head has no results."
                                            : is_empty(base) ? "The base has no results to compare with."
                                            : outcome.checks_compared > 0
                                                ? "No timed case is on both sides."
                                                : "No selected case is on both sides.");
}

}  // namespace

void sort_worst_first(Comparison& outcome) {
  const auto badness = [](const CaseComparison& c) {
    // Among the faster cases the largest gain leads.
    const double ratio = c.verdict() == CaseVerdict::kFaster ? c.judgement.ratio : -c.judgement.ratio;
    return std::tuple(!c.fails(), c.verdict(), ratio, c.series);
  };
  std::sort(outcome.cases.begin(), outcome.cases.end(),
            [&](const CaseComparison& a, const CaseComparison& b) { return badness(a) < badness(b); });
  std::stable_sort(outcome.findings.begin(), outcome.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.state < b.state; });
}

Comparison complete_comparison(const ResultSet& base, const ResultSet& head,
                               std::vector<CaseComparison> timed, const Policy& policy,
                               CostComparison costs) {
  Comparison outcome{.catalog = base.catalog(), .cases = std::move(timed), .costs = std::move(costs)};
  outcome.inconclusive_reasons = outcome.costs.untested;
  outcome.notes = base.notes();
  if (head.notes() != base.notes())
    outcome.notes.insert(outcome.notes.end(), head.notes().begin(), head.notes().end());
  compare_checks(base, head, policy, outcome);
  add_untested(base, head, policy, outcome);
  outcome.archs = required_archs(head, policy);
  outcome.shards = shard_sets(head, policy);
  for (const RequiredArch& arch : outcome.archs) {
    if (arch.state != RequiredArch::State::kOk || arch.seconds) continue;
    outcome.notes.push_back(
        fmt::format("The results for {} have no date, so their age is unknown.", arch.arch));
  }
  apply_accepted(policy, outcome);
  sort_worst_first(outcome);
  note_differences(outcome);
  note_base(base, policy, outcome);
  if (policy.needs_base || outcome.checks_passed == 0) doubt_if_nothing_compared(base, head, outcome);
  return outcome;
}

Comparison compare(const ResultSet& base, const ResultSet& head, const Policy& policy, CostComparison costs) {
  return complete_comparison(base, head, compare_timings(base, head, policy), policy, std::move(costs));
}

}  // namespace kg::gate
