#pragma once

#include <map>
#include <vector>

#include "gate/level.hpp"
#include "gate/outcome.hpp"
#include "gate/policy.hpp"
#include "results/decisions.hpp"
#include "results/result_set.hpp"

namespace kg::gate {

struct NightlyVerdict {
  Comparison outcome;
  std::map<Id, TimeLevel::Since> slower_since;  ///< For each series that is slower tonight.
  std::vector<Id> runs_left_out;                ///< For their dates; in rising order.
  std::vector<Id> targets_not_judged;  ///< They missed the night, were retired, or were not selected.
  /// What `accept` would record, without a date and a reason. A wrong result is never among it.
  std::vector<results::Decision> acceptable;
};

/// Gates each target's newest night against the levels and the coverage that the nights before it set.
/// Any failed check fails the night, and a target that missed it leaves no verdict. docs/nights.md has the
/// rules.
NightlyVerdict judge_nights(const results::ResultSet& all, const Policy& policy,
                            const std::vector<results::Decision>& decisions,
                            const std::vector<cost::CaseCost>& costs = {});

inline Comparison gate_latest(const results::ResultSet& all, const Policy& policy,
                              const std::vector<results::Decision>& decisions = {},
                              const std::vector<cost::CaseCost>& costs = {}) {
  return judge_nights(all, policy, decisions, costs).outcome;
}

/// What `retire` would record for each selected target that is still expected, without a date and a reason.
std::vector<results::Decision> retirements(const results::ResultSet& all, const Policy& policy,
                                           const std::vector<results::Decision>& decisions);

}  // namespace kg::gate
