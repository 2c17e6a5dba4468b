#include "gate/coverage.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "gate/check_levels.hpp"
#include "gate/emulated_passes.hpp"
#include "results/check_kind.hpp"
#include "results/timeline.hpp"
#include "support/text.hpp"

namespace kg::gate {
namespace {

using results::Catalog;
using results::Check;
using results::ResultSet;
using results::Status;

/// How much a row says for its kernel. A case loses coverage when this falls.
enum class Standing { kFailing, kNotRun, kKnownFailure, kCompiled, kFallback, kPassing };

Standing standing(const Check& row) {
  if (is_failure(row.status)) return Standing::kFailing;
  if (row.status == Status::kPass) return row.fallback ? Standing::kFallback : Standing::kPassing;
  if (row.status == Status::kCompiledOnly) return Standing::kCompiled;
  return row.status == Status::kKnownFailure ? Standing::kKnownFailure : Standing::kNotRun;
}

const Check* best(std::span<const Check> rows) {
  const auto lower = [](const Check& a, const Check& b) { return standing(a) < standing(b); };
  return rows.empty() ? nullptr : &*std::max_element(rows.begin(), rows.end(), lower);
}

/// On the head one failure among several runs counts, but a run that skipped the case does not.
const Check* telling(std::span<const Check> rows) {
  const auto failure =
      std::find_if(rows.begin(), rows.end(), [](const Check& row) { return is_failure(row.status); });
  return failure != rows.end() ? &*failure : best(rows);
}

/// The base's row to hold `after` against. A case may pass its check and fail when timed, on both sides, so
/// rows of the same level come first.
const Check* counterpart(const Catalog& catalog, std::span<const Check> base, const Check* after) {
  const Check* found = nullptr;
  for (const Check& row : base) {
    const bool same_level =
        after != nullptr && catalog.detail(row.detail).level == catalog.detail(after->detail).level;
    if (same_level && (found == nullptr || standing(row) > standing(*found))) found = &row;
  }
  return found != nullptr ? found : best(base);
}

std::string describe(const Catalog& catalog, const Check& row) {
  if (standing(row) == Standing::kFallback) return "now a fallback";
  const std::string_view reason = catalog.detail(row.detail).reason;
  const std::string_view first_line = reason.substr(0, reason.find('\n'));
  return fmt::format("now {}{}{}", row.status == Status::kFail ? "failing" : to_text(row.status),
                     first_line.empty() ? "" : ": ", first_line);
}

/// A compile row's errors, a line each, without their places: lines move from one revision to the next.
std::multiset<std::string> compile_errors(const results::CheckDetail& detail) {
  static const std::regex kPlace("^.*?:[0-9]+: ");
  std::multiset<std::string> errors;
  for (const std::string& line : split(detail.reason, '\n'))
    errors.insert(std::regex_replace(line, kPlace, ""));
  return errors;
}

/// Whether `after` fails in no way that `before` did not.
bool fails_alike(const Catalog& catalog, const Check& before, const Check& after) {
  const results::CheckDetail earlier = catalog.detail(before.detail);
  const results::CheckDetail later = catalog.detail(after.detail);
  if (before.status != after.status) return false;
  if (earlier.check.empty() || later.check.empty()) return true;
  if (earlier.check != later.check) return false;
  return results::parse_check_kind(later.check) != results::CheckKind::kCompile ||
         std::ranges::includes(compile_errors(earlier), compile_errors(later));
}

bool newly_fails(const Catalog& catalog, const Check* before, const Check* after) {
  if (after == nullptr || !is_failure(after->status)) return false;
  return before == nullptr || !fails_alike(catalog, *before, *after);
}

/// A search may show an old fault with another case each time. Null unless the same kernel failed the same
/// check in the base, at the same line. A tensor says less of the cause, so there a search must have found
/// both.
const Check* same_failure_in(const ResultSet& base, const Check& after) {
  const Catalog& catalog = *base.catalog();
  const auto identity = [&](const Check& row) {
    const results::Series series = catalog.series(row.series);
    return std::tuple(catalog.target_of(row.series), series.op, series.variant,
                      catalog.detail(row.detail).where);
  };
  const bool is_at_line = catalog.detail(after.detail).where.find(':') != std::string_view::npos;
  const auto found = std::ranges::find_if(base.checks(), [&](const Check& row) {
    return is_failure(row.status) && (is_at_line || row.searched || row.series == after.series) &&
           identity(row) == identity(after) && fails_alike(catalog, row, after);
  });
  return found != base.checks().end() ? &*found : nullptr;
}

/// Explains the timed cases that are missing, and returns the check series that this has reported on.
std::set<Id> explain_missing(const ResultSet& base, const ResultSet& head, Comparison& outcome) {
  Catalog& catalog = *head.catalog();
  std::map<Id, std::set<std::string_view>> timers;
  std::multimap<std::string_view, Id> targets_of_arch;
  for (const CaseComparison& result : outcome.cases) {
    if (result.head_runs == 0) continue;
    const Id target = catalog.target_of(result.series);
    if (!timers.contains(target)) targets_of_arch.emplace(catalog.target(target).arch, target);
    timers[target].insert(catalog.series(result.series).timer);
  }
  std::set<Id> reported;
  for (CaseComparison& result : outcome.cases) {
    if (result.verdict() != CaseVerdict::kMissing) continue;
    results::Series series = catalog.series(result.series);
    const std::string_view timer = std::exchange(series.timer, "");
    const Check* check = head.checks().empty() ? nullptr : telling(head.checks(catalog.add(series)));
    const auto on_target = timers.find(catalog.target_of(result.series));
    const auto on_arch = targets_of_arch.find(series.arch);
    if (check != nullptr) {
      reported.insert(check->series);
      result.is_finding =
          newly_fails(catalog, counterpart(catalog, base.checks(check->series), check), check);
    }
    if (!result.reason.empty()) continue;
    if (check != nullptr && check->status != Status::kPass) {
      result.reason = describe(catalog, *check);
    } else if (on_target != timers.end() && !on_target->second.contains(timer)) {
      result.reason = fmt::format("the head used the timer '{}', not '{}'; unlike timers are never compared",
                                  *on_target->second.begin(), timer);
    } else if (on_target == timers.end() && on_arch != targets_of_arch.end()) {
      result.reason = fmt::format("the head ran on {}; unlike devices are never compared",
                                  catalog.target(on_arch->second).place(true));
    } else {
      result.reason =
          on_target != timers.end() ? "not timed in the head" : "the head timed nothing on this device";
    }
  }
  return reported;
}

void add_finding(const Check* before, const Check* after, Comparison& outcome) {
  if (after == nullptr) return;
  const bool failed_before = before != nullptr && is_failure(before->status);
  if (is_failure(after->status)) {
    const bool is_new = newly_fails(*outcome.catalog, before, after);
    const auto state = is_new ? Finding::State::kNew : Finding::State::kExisting;
    outcome.findings.push_back({after->series, state, after->status, after->detail, is_new});
  } else if (after->status == Status::kPass && before != nullptr &&
             (failed_before || before->status == Status::kKnownFailure)) {
    outcome.findings.push_back({after->series, Finding::State::kFixed, before->status, before->detail});
  }
}

/// The runs that rows come from; with `executed`, only rows of a kernel that ran.
std::vector<bool> runs_in_use(const ResultSet& set, bool executed) {
  std::vector<bool> used(set.runs().size());
  for (const results::TimedRun& row : set.timings()) used[row.run] = true;
  for (const Check& row : set.checks()) {
    const bool ran = standing(row) != Standing::kNotRun && standing(row) != Standing::kCompiled;
    if (ran || !executed) used[row.run] = true;
  }
  return used;
}

}  // namespace

void compare_checks(const ResultSet& base, const ResultSet& head, const Policy& policy, Comparison& outcome) {
  const Catalog& catalog = *base.catalog();
  const std::set<Id> reported = explain_missing(base, head, outcome);
  const CheckLevels levels(base, head, policy);
  levels.report(outcome);
  const EmulatedPasses emulated(head);

  for (Id series = 0; series < catalog.series_count(); ++series) {
    const Check* after = telling(head.checks(series));
    const Check* before = counterpart(catalog, base.checks(series), after);
    if ((before == nullptr && after == nullptr) || !policy.selects(catalog.series(series))) continue;
    const bool search_failed = after != nullptr && after->searched && is_failure(after->status);
    const Check* old_failure = search_failed ? same_failure_in(base, *after) : nullptr;
    add_finding(old_failure != nullptr ? old_failure : before, after, outcome);
    if (old_failure != nullptr) continue;
    if (after != nullptr && after->status == Status::kPass) {
      ++outcome.checks_passed;
      if (before != nullptr) ++outcome.checks_compared;
    }
    if (before == nullptr || standing(*before) < Standing::kCompiled || reported.contains(series)) continue;
    if (before->searched) continue;  // The head's search need not find the same cases.
    if (after != nullptr && standing(*after) >= standing(*before)) continue;
    if (emulated.covers(*before, after)) {
      ++outcome.checks_compared;
      continue;
    }
    // Each level has cases of its own, so only a level that the head ran too can have lost one.
    const auto is_left_out = [&](const Check& row) { return levels.is_left_out(row); };
    if (after == nullptr && std::ranges::all_of(base.checks(series), is_left_out)) continue;
    outcome.cases.push_back(
        {.series = series,
         .judgement = {.verdict = CaseVerdict::kMissing},
         .reason = after != nullptr ? describe(catalog, *after) : "not checked in the head",
         .is_finding = newly_fails(catalog, before, after)});
  }
}

void apply_accepted(const Policy& policy, Comparison& outcome) {
  std::set<const Accepted*> used;
  const auto reason_for = [&](Id series, std::optional<double> slower_by) {
    for (const Accepted& row : policy.accepted) {
      const bool covers = slower_by ? row.slower_by >= slower_by : !row.slower_by;
      if (!covers || !row.matches(outcome.catalog->series(series))) continue;
      used.insert(&row);
      return row.reason;
    }
    return std::string();
  };
  for (CaseComparison& result : outcome.cases) {
    if (result.is_finding) continue;
    if (result.verdict() == CaseVerdict::kMissing) result.accepted = reason_for(result.series, std::nullopt);
    if (result.verdict() == CaseVerdict::kSlower)
      result.accepted = reason_for(result.series, result.judgement.ratio - 1);
  }
  for (const Accepted& row : policy.accepted) {
    if (used.contains(&row) ||
        std::ranges::count(outcome.costs.changes, row.reason, &CostChange::accepted) > 0)
      continue;
    outcome.notes.push_back(fmt::format("The accepted change at {} was not needed.", row.where));
  }
}

std::vector<RequiredArch> required_archs(const ResultSet& head, const Policy& policy) {
  if (policy.required_archs.empty()) return {};
  const std::vector<results::Moment> moments = timeline(head);
  const std::vector<bool> executed = runs_in_use(head, true);
  std::vector<RequiredArch> archs;
  for (const std::string& name : policy.required_archs) {
    if (!policy.selects_arch(name)) continue;
    RequiredArch arch{name, RequiredArch::State::kAbsent};
    for (std::size_t run = 0; run < moments.size(); ++run) {
      if (!executed[run] || !arch_matches(name, head.catalog()->target(head.runs()[run].target).arch))
        continue;
      arch.state = RequiredArch::State::kOk;
      arch.seconds = std::max(arch.seconds, moments[run].seconds);
    }
    if (static_cast<double>(policy.now - arch.seconds.value_or(policy.now)) > policy.max_age_hours * 3600) {
      arch.state = RequiredArch::State::kStale;
    }
    archs.push_back(arch);
  }
  return archs;
}

std::vector<ShardSet> shard_sets(const ResultSet& set, const Policy& policy) {
  constexpr std::size_t kMostListed = 1000;
  const std::vector<bool> used = runs_in_use(set, false);
  std::map<std::pair<Id, int>, std::set<int>> present;
  for (std::size_t id = 0; id < used.size(); ++id) {
    const results::Run& run = set.runs()[id];
    if (!used[id] || run.shard.count == 0 || !policy.selects_arch(set.catalog()->target(run.target).arch))
      continue;
    present[{run.target, run.shard.count}].insert(run.shard.index);
  }
  std::vector<ShardSet> sets;
  for (const auto& [key, indices] : present) {
    ShardSet shards{key.first, key.second, key.second - static_cast<int>(indices.size())};
    for (int index = 1; index <= shards.count && shards.missing.size() < kMostListed; ++index) {
      if (!indices.contains(index)) shards.missing.push_back(index);
    }
    sets.push_back(std::move(shards));
  }
  return sets;
}

}  // namespace kg::gate
