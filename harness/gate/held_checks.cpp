#include "gate/held_checks.hpp"

#include <algorithm>

#include "gate/schedules.hpp"

namespace kg::gate {
namespace {

using results::Check;

/// How far a row has put its kernel to the test. A case loses coverage when this falls.
enum class Proof { kNone, kCompiled, kPassedAsFallback, kPassed };

Proof proof_of(const Check& row) {
  if (row.searched) return Proof::kNone;  // Another night's search need not find the same cases.
  if (row.status == results::Status::kPass) return row.fallback ? Proof::kPassedAsFallback : Proof::kPassed;
  return row.status == results::Status::kCompiledOnly ? Proof::kCompiled : Proof::kNone;
}

/// What the search needs to know of each target.
struct CheckedTarget {
  std::optional<Id> previous_night;
  std::map<Level, std::int64_t> newest_seconds_of_level;
};

std::vector<CheckedTarget> checked_targets(const Calendar& calendar) {
  std::vector<CheckedTarget> targets(calendar.targets().size());
  for (Id id = 0; id < calendar.set().runs().size(); ++id) {
    const results::Run& run = calendar.set().runs()[id];
    if (run.is_timed || !calendar.counts(id)) continue;
    CheckedTarget& target = targets[run.target];
    const results::Moment& moment = calendar.moment(id);
    if (moment.night < calendar.targets()[run.target].night_of_checks)
      target.previous_night = std::max(target.previous_night.value_or(0), moment.night);
    std::int64_t& newest = target.newest_seconds_of_level[run.level];
    newest = std::max(newest, moment.seconds.value_or(0));
  }
  return targets;
}

void hold_series(const Calendar& calendar, std::span<const Check> rows, const CheckedTarget& target,
                 const Policy& policy, HeldChecks& held) {
  const results::ResultSet& set = calendar.set();
  const Id series = rows.front().series;
  const std::vector<PlacedDecision> decisions = calendar.decisions_on(series, true);
  const Id first_night = decisions.empty() ? 0 : calendar.moment(decisions.back().run).night;
  const auto night_of = [&](const Check* row) { return calendar.moment(row->run).night; };
  const auto level_of = [&](const Check* row) { return set.runs()[row->run].level; };
  // A level that has a schedule of its own is not missed while its newest run is recent enough.
  const auto is_excused = [&](const Check& row) {
    if (policy.schedules.empty() || level_of(&row) == Level::kUnstated) return false;
    const std::optional<double> allowed =
        allowed_lag_hours(policy, set.catalog()->series(series), level_of(&row));
    const std::int64_t newest = target.newest_seconds_of_level.at(set.runs()[row.run].level);
    const double hours = static_cast<double>(calendar.newest_seconds().value_or(0) - newest) / 3600;
    return hours <= allowed && hours > kHoursOfANight;
  };

  std::optional<Proof> tonight;
  Level level_tonight = Level::kUnstated;
  bool fails_tonight = false;
  Proof best_ever = Proof::kNone;
  const Check* best = nullptr;
  std::vector<const Check*> last;
  for (const Check& row : rows) {
    if (!calendar.counts(row.run)) continue;
    best_ever = std::max(best_ever, proof_of(row));
    if (calendar.is_tonight(row)) {
      tonight = std::max(tonight.value_or(Proof::kNone), proof_of(row));
      if (!is_timing_level(level_of(&row))) level_tonight = level_of(&row);
      fails_tonight = fails_tonight || is_failure(row.status);
    } else if (night_of(&row) >= first_night && !is_excused(row)) {
      if (best == nullptr ||
          std::pair(proof_of(row), night_of(&row)) > std::pair(proof_of(*best), night_of(best)))
        best = &row;
      if (!last.empty() && night_of(&row) > night_of(last.front())) last.clear();
      if (last.empty() || night_of(&row) == night_of(last.front())) last.push_back(&row);
    }
  }
  const Proof proof = tonight.value_or(Proof::kNone);
  if (!decisions.empty() && proof < best_ever) held.decisions[series] = decisions.back().decision;
  if (best == nullptr) return;
  if (proof < proof_of(*best) && !fails_tonight) {
    held.base.push_back(best);
    held.lost.push_back(series);
  } else if (tonight || (night_of(last.front()) == target.previous_night && decisions.empty())) {
    // A level that no longer runs shows in the cases that it lost, which can be accepted, and not in the
    // others.
    for (const Check* row : last) {
      if (includes(level_tonight, level_of(row)) || is_timing_level(level_of(row)) ||
          level_tonight == Level::kUnstated)
        held.base.push_back(row);
    }
  }
}

}  // namespace

HeldChecks held_checks(const Calendar& calendar, const Policy& policy) {
  const results::ResultSet& set = calendar.set();
  const std::vector<CheckedTarget> targets = checked_targets(calendar);
  HeldChecks held;
  for (auto first = set.checks().begin(); first != set.checks().end();) {
    const auto end = std::find_if(first, set.checks().end(),
                                  [&](const Check& row) { return row.series != first->series; });
    if (calendar.target_of(first->series).state == Attendance::State::kPresent)
      hold_series(calendar, {first, end}, targets[set.catalog()->target_of(first->series)], policy, held);
    first = end;
  }
  return held;
}

}  // namespace kg::gate
