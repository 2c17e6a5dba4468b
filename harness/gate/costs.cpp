#include "gate/costs.hpp"

#include <algorithm>
#include <map>

#include "support/emulation.hpp"
#include "support/text.hpp"

namespace kg::gate {
namespace {

using cost::CaseCost;
/// Each case's rows, oldest first.
using CostsByCase = std::map<std::string, std::vector<const CaseCost*>>;

/// A job counts the default configuration first, and a change of that one is a change of the kernel.
CostsByCase by_case(const std::vector<CaseCost>& rows, const Policy& policy) {
  CostsByCase cases;
  for (const CaseCost& row : rows) {
    if (!policy.selects(row.series())) continue;
    const results::Common& of = row.common;
    std::vector<const CaseCost*>& own = cases[join({of.arch, of.op, of.variant, of.case_name}, "\n")];
    if (own.empty() || own.back()->common.run != of.run) own.push_back(&row);
  }
  return cases;
}

CostsByCase current_cases(const std::vector<CaseCost>& rows, const Policy& policy) {
  std::map<std::string, std::string> newest_commits;
  for (const CaseCost& row : rows) newest_commits[row.common.arch] = row.common.commit;
  CostsByCase cases = by_case(rows, policy);
  std::erase_if(cases, [&](const auto& entry) {
    const results::Common& newest = entry.second.back()->common;
    return newest.commit != newest_commits.at(newest.arch);
  });
  return cases;
}

bool must_hold(const Policy& policy, const std::string& arch) {
  return std::ranges::any_of(policy.cost_archs, [&](const std::string& pattern) {
    return arch_matches(plain_arch(pattern), plain_arch(arch));
  });
}

std::optional<CostChange> change_between(const CaseCost& before, const CaseCost& after,
                                         const Policy& policy) {
  if (!before.reason.empty() || !after.reason.empty()) return std::nullopt;
  const double ratio = after.estimate / before.estimate;
  const bool is_dearer = ratio > 1 + policy.cost_floor;
  if (!is_dearer && !cost::has_new_waste(before, after))
    return ratio * (1 + policy.cost_floor) < 1 ? std::optional(CostChange{before, after}) : std::nullopt;
  CostChange change{before, after, is_dearer};
  change.lines = cost::dearer_lines(before, after);
  for (const Accepted& row : policy.accepted) {
    if (row.slower_by >= ratio - 1 && row.matches(after.series())) change.accepted = row.reason;
  }
  change.fails = is_dearer && change.accepted.empty() && must_hold(policy, after.common.arch);
  return change;
}

/// `after` is null if the head has no row for the case.
void add_pair(const CaseCost& before, const CaseCost* after, const Policy& policy, CostComparison& found) {
  if (!before.reason.empty()) return;
  if (after == nullptr || !after->reason.empty()) {
    const auto drops_it = [&](const Accepted& row) { return !row.slower_by && row.matches(before.series()); };
    if (!must_hold(policy, before.common.arch) || std::ranges::any_of(policy.accepted, drops_it)) return;
    found.untested.push_back(fmt::format("The cost of {} on {} was not counted in the head{}.",
                                         before.series().name(), before.common.arch,
                                         after != nullptr ? ": " + after->reason : ""));
    return;
  }
  ++found.compared;
  found.identical += before.counts == after->counts ? 1 : 0;
  if (auto change = change_between(before, *after, policy)) found.changes.push_back(std::move(*change));
}

CostComparison dearest_first(CostComparison found) {
  std::ranges::stable_sort(found.changes, std::greater(),
                           [](const CostChange& change) { return std::pair(change.fails, change.ratio()); });
  return found;
}

}  // namespace

std::string CostChange::sentence() const {
  std::string text = fmt::format("{} ({}) on {}: the estimate changes by {:+.0f}%, and its limit is {}",
                                 after.series().name(), after.common.variant, after.common.arch,
                                 100 * (ratio() - 1), after.limit);
  if (before.limit != after.limit) text += ", no longer " + before.limit;
  if (before.occupancy_pct > after.occupancy_pct)
    text +=
        fmt::format("; occupancy falls from {:.0f}% to {:.0f}%", before.occupancy_pct, after.occupancy_pct);
  for (const cost::DearerLine& line : lines) text += ". " + line.sentence();
  return text + (accepted.empty() ? "." : fmt::format(". Accepted: {}.", accepted));
}

CostComparison compare_costs(const std::vector<CaseCost>& base, const std::vector<CaseCost>& head,
                             const Policy& policy) {
  CostComparison found;
  const CostsByCase later = by_case(head, policy);
  for (const auto& [name, rows] : by_case(base, policy))
    add_pair(*rows.back(), later.contains(name) ? later.at(name).back() : nullptr, policy, found);
  return dearest_first(std::move(found));
}

std::vector<CaseCost> latest_costs(const std::vector<CaseCost>& all, const Policy& policy) {
  std::vector<CaseCost> latest;
  for (const auto& [name, rows] : current_cases(all, policy)) latest.push_back(*rows.back());
  return latest;
}

CostComparison compare_latest_costs(const std::vector<CaseCost>& all, const Policy& policy) {
  CostComparison found;
  for (const auto& [name, rows] : current_cases(all, policy)) {
    const std::string& commit = rows.back()->common.commit;
    const auto before = std::find_if(rows.rbegin() + 1, rows.rend(), [&](const CaseCost* row) {
      return commit.empty() || row->common.commit != commit;
    });
    if (before != rows.rend()) add_pair(**before, rows.back(), policy, found);
  }
  return dearest_first(std::move(found));
}

std::vector<CostChange> cost_steps(const std::vector<CaseCost>& all, const Policy& policy) {
  std::vector<CostChange> steps;
  for (auto [name, rows] : by_case(all, policy)) {
    std::erase_if(rows, [](const CaseCost* row) { return !row->reason.empty(); });
    for (std::size_t i = 1; i < rows.size(); ++i) {
      if (auto change = change_between(*rows[i - 1], *rows[i], policy)) steps.push_back(std::move(*change));
    }
  }
  std::ranges::stable_sort(steps, {}, [](const CostChange& step) { return step.after.common.run; });
  return steps;
}

}  // namespace kg::gate
