#include "gate/timings.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/text.hpp"

namespace kg::gate {
namespace {

using results::ResultSet;
using results::Timing;
using Rows = std::span<const Timing>;

Sample log_times(Rows rows) {
  std::vector<double> logs(rows.size());
  std::transform(rows.begin(), rows.end(), logs.begin(),
                 [](const Timing& row) { return std::log(row.time_us); });
  return summarise(logs);
}

/// The rows card by card, each card's in the order of their runs.
std::vector<Timing> by_card(const results::Catalog& catalog, Rows rows) {
  std::vector<Timing> sorted(rows.begin(), rows.end());
  std::ranges::stable_sort(sorted, {}, [&](const Timing& row) { return catalog.setup(row.setup).device_id; });
  return sorted;
}

/// Adds nothing unless every run has a partner. Pairs that all differ by the very same amount are what a
/// coarse timer gives by chance, so they are no evidence of a quiet machine.
void add_pairs(Rows base, Rows head, Sides& sides) {
  if (base.size() != head.size()) return;
  std::vector<double> differences(base.size());
  for (std::size_t i = 0; i < base.size(); ++i) differences[i] = std::log(head[i].time_us / base[i].time_us);
  const double variance = summarise(differences).variance;
  if (variance == 0) return;
  sides.paired_variance = variance;
  constexpr std::size_t kTooFewForSigns = 20;  // The test would have no power, and still take its share.
  if (differences.size() > kTooFewForSigns) sides.differences = std::move(differences);
}

/// The step of a coarse timer, for each target and timer whose runs of one case both repeat and differ.
class Ticks {
 public:
  Ticks(const ResultSet& base, const ResultSet& head) : catalog_(*base.catalog()) {
    std::vector<double> times;
    for (Id series = 0; series < catalog_.series_count(); ++series) {
      for (const ResultSet* side : {&base, &head}) {
        times.clear();
        for (const Timing& row : side->timings(series)) times.push_back(row.time_us);
        std::sort(times.begin(), times.end());
        if (std::adjacent_find(times.begin(), times.end()) == times.end()) continue;
        for (std::size_t i = 1; i < times.size(); ++i) {
          const double step = times[i] - times[i - 1];
          if (step == 0) continue;
          double& least = ticks_.try_emplace(key(series), step).first->second;
          least = std::min(least, step);
        }
      }
    }
  }

  bool is_one_tick(Id series, double distance) const {
    const auto found = ticks_.find(key(series));
    return found != ticks_.end() && std::abs(std::abs(distance) / found->second - 1) < 0.25;
  }

 private:
  std::pair<Id, std::string_view> key(Id series) const {
    return {catalog_.target_of(series), catalog_.series(series).timer};
  }

  const results::Catalog& catalog_;
  std::map<std::pair<Id, std::string_view>, double> ticks_;
};

bool is_fallback(const Timing& row) { return row.fallback; }

std::vector<std::string> setup_differences(const results::Catalog& catalog, Rows base, Rows head) {
  std::vector<std::string> found;
  const auto add = [&](Id before, Id after) {
    constexpr std::size_t kMost = 8;
    if (before == after || found.size() >= kMost) return;
    for (std::string& phrase : differences(catalog.setup(before), catalog.setup(after))) {
      if (std::find(found.begin(), found.end(), phrase) == found.end()) found.push_back(std::move(phrase));
    }
  };
  for (const Timing& row : base) add(row.setup, head.back().setup);
  for (const Timing& row : head) add(base.back().setup, row.setup);
  return found;
}

std::string why_inconclusive(const CaseResult& result) {
  if (std::min(result.base_runs, result.head_runs) < kLeastRuns) {
    return fmt::format("too few runs ({} and {}); {} a side are needed", result.base_runs, result.head_runs,
                       result.judgement.runs_needed);
  }
  return fmt::format("noise of {:.1f}% could hide a {:.0f}% slowdown; about {} runs a side are needed",
                     100 * result.judgement.noise, 100 * must_not_hide(result.floor),
                     result.judgement.runs_needed);
}

}  // namespace

std::vector<CaseResult> compare_timings(const ResultSet& base, const ResultSet& head, const Policy& policy) {
  const results::Catalog& catalog = *base.catalog();
  std::vector<CaseResult> cases;
  cases.reserve(catalog.series_count());
  for (Id series = 0; series < catalog.series_count(); ++series) {
    const auto base_runs = static_cast<int>(base.timings(series).size());
    const auto head_runs = static_cast<int>(head.timings(series).size());
    if (base_runs + head_runs == 0 || !policy.selects(catalog.series(series))) continue;
    cases.push_back({.series = series, .base_runs = base_runs, .head_runs = head_runs});
  }

  // Each test that can find a slowdown gets an equal share of the false alarms. Pairs bring a second test,
  // and many pairs a third.
  const auto compared = std::count_if(cases.begin(), cases.end(), [](auto& c) { return c.compared(); });
  Rule rule(policy.false_alarms / (policy.paired ? 2 : 1), compared);
  Rule rule_with_median(policy.false_alarms / 3, compared);
  const Ticks ticks(base, head);
  for (CaseResult& result : cases) {
    const Rows before = base.timings(result.series);
    const Rows after = head.timings(result.series);
    Sample old_times = log_times(before);
    Sample new_times = log_times(after);
    result.base_us = before.empty() ? 0 : std::exp(old_times.mean);
    result.head_us = after.empty() ? 0 : std::exp(new_times.mean);
    result.floor = policy.floor_of(catalog.series(result.series));
    if (!result.compared()) {
      result.judgement.verdict = after.empty() ? CaseVerdict::kMissing : CaseVerdict::kNew;
      continue;
    }
    // A time that lies between two ticks reads as either, and can do so on every run of a side by chance.
    if (old_times.variance + new_times.variance == 0 &&
        ticks.is_one_tick(result.series, result.head_us - result.base_us)) {
      old_times.variance = new_times.variance = std::pow((new_times.mean - old_times.mean) / 2, 2);
    }
    Sides sides{old_times, new_times};
    if (policy.paired) add_pairs(by_card(catalog, before), by_card(catalog, after), sides);
    result.judgement = (sides.differences.empty() ? rule : rule_with_median).judge(sides, result.floor);
    result.differs = setup_differences(catalog, before, after);
    if (std::any_of(after.begin(), after.end(), is_fallback) &&
        !std::all_of(before.begin(), before.end(), is_fallback)) {
      result.judgement.verdict = CaseVerdict::kMissing;
      result.judgement.runs_needed = 0;
      result.reason = "now a fallback";
    } else if (result.verdict() == CaseVerdict::kInconclusive) {
      result.reason = why_inconclusive(result);
    } else if (result.judgement.by_median) {
      result.reason = "by the median of the pairs";
    }
  }
  return cases;
}

}  // namespace kg::gate
