#include "gate/latest.hpp"

#include <algorithm>
#include <set>

#include "gate/compare.hpp"
#include "gate/held_checks.hpp"
#include "gate/held_times.hpp"
#include "gate/night_remarks.hpp"
#include "gate/schedules.hpp"
#include "gate/timings.hpp"
#include "gate/wording.hpp"

namespace kg::gate {
namespace {

using results::Check;
using results::Decision;
using results::ResultSet;
using results::TimedRun;
using HeldTimes = std::map<Id, HeldTime>;

ResultSet base_of(const ResultSet& all, const HeldTimes& times, const HeldChecks& checks) {
  std::vector<bool> has_timing(all.timings().size());
  std::vector<bool> has_check(all.checks().size());
  for (const auto& [series, held] : times) {
    for (const TimedRun* row : held.base) has_timing[row - all.timings().data()] = true;
  }
  for (const Check* row : checks.base) has_check[row - all.checks().data()] = true;
  return all.subset([&](const TimedRun& row) { return has_timing[&row - all.timings().data()]; },
                    [&](const Check& row) { return has_check[&row - all.checks().data()]; });
}

/// Adds what the nights before tonight show, and the rule cannot see in tonight's runs alone.
void apply_earlier_nights(const Calendar& calendar, const HeldTime& held, CaseComparison& result) {
  if (!result.compared() || result.verdict() == CaseVerdict::kMissing) return;
  if (held.is_within_scatter && result.verdict() != CaseVerdict::kInconclusive) {
    result.judgement.verdict = CaseVerdict::kSame;
    result.reason = "within the scatter of the other cases on this new card";
  }
  if (result.verdict() != CaseVerdict::kSlower && held.evidence != TimeLevel::Evidence::kNone) {
    result.judgement.verdict = CaseVerdict::kSlower;
    result.judgement.runs_needed = 0;
    result.reason = held.evidence == TimeLevel::Evidence::kNotUndone ? "an earlier slowdown is not undone"
                                                                     : "slower on two new cards in a row";
  }
  if (result.verdict() != CaseVerdict::kSlower || !held.slower_since) return;
  const results::Moment& since = calendar.moment(held.slower_since->first_slow_run);
  if (!since.seconds || since.night == calendar.target_of(result.series).night_of_timings) return;
  result.reason += fmt::format("{}since {}", result.reason.empty() ? "" : "; ", day_text(*since.seconds));
}

/// The comparison knows only tonight's runs. A required arch that ran on earlier nights is stale rather than
/// absent, and one with a schedule may be older than the others.
void date_required_archs(const Calendar& calendar, const Policy& policy, std::vector<RequiredArch>& archs) {
  for (RequiredArch& arch : archs) {
    const RequiredArch::State tonight = arch.state;
    for (Id id = 0; id < calendar.targets().size(); ++id) {
      const Attendance& attendance = calendar.targets()[id];
      const results::Series target = calendar.set().catalog()->target(id);
      if (!attendance.newest_run || !arch_matches(arch.arch, target.arch)) continue;
      const std::optional<std::int64_t>& seconds = calendar.moment(*attendance.newest_run).seconds;
      if (!seconds) continue;
      if (attendance.state == Attendance::State::kPresent) {
        const double most_hours = allowed_lag_hours(policy, target, Level::kUnstated).value_or(-24) + 24;
        if (tonight == RequiredArch::State::kStale &&
            static_cast<double>(policy.now - *seconds) <= 3600 * most_hours)
          arch.state = RequiredArch::State::kOk;
      } else if (tonight == RequiredArch::State::kAbsent && attendance.has_run_a_kernel) {
        arch = {arch.arch, RequiredArch::State::kStale, std::max(arch.seconds, seconds)};
      }
    }
  }
}

Decision decision_on(const Calendar& calendar, Decision::Kind kind, const results::Series& series, Id run) {
  const results::Catalog& catalog = *calendar.set().catalog();
  const std::optional<std::int64_t>& seconds = calendar.moment(run).seconds;
  return {.kind = kind,
          .backend = std::string(series.backend),
          .device = std::string(series.device),
          .arch = std::string(series.arch),
          .timer = std::string(series.timer),
          .op = std::string(series.op),
          .variant = std::string(series.variant),
          .case_name = std::string(series.case_name),
          .run = std::string(catalog.text(calendar.set().runs()[run].label)),
          .run_date = seconds ? results::date_text(*seconds) : "",
          .commit = std::string(catalog.text(calendar.set().runs()[run].commit))};
}

std::vector<Decision> acceptable_changes(const Calendar& calendar, const HeldTimes& times,
                                         const HeldChecks& checks, const Comparison& outcome,
                                         const Policy& policy) {
  results::Catalog& catalog = *calendar.set().catalog();
  std::set<Id> failing;
  for (const Finding& finding : outcome.findings) {
    if (finding.fails) failing.insert(finding.series);
  }
  std::vector<Decision> decisions;
  const auto add = [&](Decision::Kind kind, Id series, bool about_checks, std::string change) {
    const Attendance& target = calendar.target_of(series);
    decisions.push_back(decision_on(calendar, kind, catalog.series(series),
                                    about_checks ? target.last_run_of_checks : target.last_run_of_timings));
    decisions.back().is_about_checks = about_checks;
    decisions.back().change = std::move(change);
  };

  std::map<Id, const CaseComparison*> lost_checks;
  for (const CaseComparison& result : outcome.cases) {
    if (result.base_runs + result.head_runs == 0) lost_checks[result.series] = &result;
    if (!result.fails() || !times.contains(result.series) || result.base_runs == 0) continue;
    // The time of a kernel that is wrong says nothing, and neither does its absence.
    results::Series checked = catalog.series(result.series);
    checked.timer = "";
    if (failing.contains(catalog.add(checked))) continue;
    const CaseCells cells = cells_of(outcome, result);
    if (result.verdict() == CaseVerdict::kMissing) {
      add(Decision::Kind::kLost, result.series, false, result.reason);
    } else {
      add(Decision::Kind::kSlower, result.series, false,
          fmt::format("from {} us to {} us, {}", cells.base_us, cells.head_us,
                      percent_change(result.judgement.ratio)));
    }
  }
  // A level of checks that did not run at all is no entry of the outcome, only a reason for no verdict.
  for (const Id series : checks.lost) {
    const auto listed = lost_checks.find(series);
    const bool is_listed = listed != lost_checks.end();
    if (outcome.exit() == Exit::kPassed || !policy.selects(catalog.series(series)) ||
        (is_listed && !listed->second->fails()))
      continue;
    add(Decision::Kind::kLost, series, true, is_listed ? listed->second->reason : "no longer checked");
  }
  for (const Id run : calendar.misdated_runs()) {
    const results::Series target = catalog.target(calendar.set().runs()[run].target);
    if (!policy.selects_arch(target.arch) || !policy.filters.empty()) continue;
    decisions.push_back(decision_on(calendar, Decision::Kind::kMisdated, target, run));
    decisions.back().change = "a run that is dated in the future";
  }
  return decisions;
}

}  // namespace

NightlyVerdict judge_nights(const ResultSet& all, const Policy& policy,
                            const std::vector<Decision>& decisions,
                            const std::vector<cost::CaseCost>& costs) {
  const Calendar calendar(all, decisions, policy);
  const HeldTimes times = held_times(calendar, policy);
  const HeldChecks checks = held_checks(calendar, policy);
  const ResultSet base = base_of(all, times, checks);
  const auto is_tonight = [&](const auto& row) { return calendar.is_tonight(row); };
  const ResultSet head = all.subset(is_tonight, is_tonight);

  std::vector<CaseComparison> timed = compare_timings(base, head, policy);
  for (CaseComparison& result : timed) apply_earlier_nights(calendar, times.at(result.series), result);
  // An accepted loss can leave nothing to compare the night's checks with.
  Policy nightly = policy;
  nightly.needs_base = policy.needs_base && checks.decisions.empty();
  NightlyVerdict verdict{
      complete_comparison(base, head, std::move(timed), nightly, compare_latest_costs(costs, policy))};
  Comparison& outcome = verdict.outcome;
  for (CaseComparison& result : outcome.cases) {
    if (result.head_runs == 0) continue;
    const HeldTime& held = times.at(result.series);
    if (held.is_accepted_tonight && result.fails()) result.accepted = held.decision->reason;
    if (held.is_accepted_tonight && result.verdict() == CaseVerdict::kInconclusive &&
        result.head_runs >= kLeastRuns) {
      result.judgement.verdict = CaseVerdict::kSlower;
      result.judgement.runs_needed = 0;
      result.reason.clear();
      result.accepted = held.decision->reason;
    }
    if (result.verdict() == CaseVerdict::kSlower && held.slower_since)
      verdict.slower_since[result.series] = *held.slower_since;
  }
  sort_worst_first(outcome);
  for (Finding& finding : outcome.findings) finding.fails = finding.state != Finding::State::kFixed;
  date_required_archs(calendar, policy, outcome.archs);
  remark_on_attendance(calendar, policy, outcome);
  remark_on_decisions(calendar, times, checks, policy, outcome);
  for (Id run = 0; run < all.runs().size(); ++run) {
    if (!calendar.counts(run)) verdict.runs_left_out.push_back(run);
  }
  for (Id target = 0; target < calendar.targets().size(); ++target) {
    if (calendar.targets()[target].state != Attendance::State::kPresent)
      verdict.targets_not_judged.push_back(target);
  }
  verdict.acceptable = acceptable_changes(calendar, times, checks, outcome, policy);
  if (std::ranges::any_of(outcome.cases, [](const CaseComparison& c) { return c.fails(); }) &&
      !verdict.acceptable.empty())
    outcome.notes.emplace_back(
        "A slowdown or a lost case fails every night until it is undone, or 'kernelgate accept' records that "
        "it is meant.");
  return verdict;
}

std::vector<Decision> retirements(const ResultSet& all, const Policy& policy,
                                  const std::vector<Decision>& decisions) {
  const Calendar calendar(all, decisions, policy);
  std::vector<Decision> found;
  for (Id target = 0; target < calendar.targets().size(); ++target) {
    const Attendance& attendance = calendar.targets()[target];
    if (!attendance.newest_run || attendance.retirement != nullptr ||
        attendance.state == Attendance::State::kNotExpected)
      continue;
    found.push_back(decision_on(calendar, Decision::Kind::kRetired, all.catalog()->target(target),
                                *attendance.newest_run));
    found.back().change = "no longer expected";
  }
  return found;
}

}  // namespace kg::gate
