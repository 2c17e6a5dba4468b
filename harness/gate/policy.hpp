#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "gate/accepted.hpp"
#include "results/catalog.hpp"
#include "results/provenance.hpp"

namespace kg::gate {

struct Floor {
  std::string pattern;  ///< A glob on the op, or on op/case.
  double fraction = 0;
};

/// What a team has decided about its comparisons.
struct Policy {
  double false_alarms = 0.01;  ///< The chance that identical builds fail a comparison.
  double floor = 0.01;         ///< A change of this fraction or less is no change.
  bool paired = false;         ///< The sides took turns, so their n-th runs saw the same machine.
  /// The fraction by which a case may differ between two cards of one model.
  double card_spread = config::kCardSpreadPct / 100;
  bool excuses_noisy_cases = true;  ///< One case in twenty, if noisy on both sides, need only rule out 25%.
  /// If not 0, only this many first runs on each card tell other cases about the noise. More runs of one case
  /// then leave the verdicts of the others as they were.
  int runs_to_share = 0;
  std::vector<Floor> floors;                   ///< The first that matches holds.
  double cost_floor = config::kCostPct / 100;  ///< A smaller change of an estimate is no change.
  std::vector<std::string> cost_archs;         ///< On these, a larger rise fails.
  std::vector<Accepted> accepted;
  std::vector<std::string> filters;  ///< Globs on op/case; none selects every case.
  std::vector<std::string> archs;    ///< None selects every arch.
  std::vector<std::string> required_archs;
  std::vector<config::Exemption> exemptions;
  /// The level at which the head is meant to be checked, if not the base's.
  Level head_level = Level::kUnstated;
  /// If false, checks that pass are enough where the base has nothing to compare with.
  bool needs_base = true;
  double max_age_hours = 36;  ///< After which a required arch is stale.
  std::vector<config::Schedule> schedules;
  std::int64_t now = results::current_seconds();

  double floor_of(const results::Series& series) const;
  bool selects(const results::Series& series) const;
  bool selects_arch(std::string_view arch) const;
  /// Takes "2", for every case, or "gemm/*=5": a percentage, which overrides earlier ones.
  void set_floor(const std::string& text);
};

/// The policy that a kernelgate.toml sets, with its file of accepted changes read.
Policy configured_policy(const config::Config& config);

/// Whether a filter, which is a glob on the op or on op/case, selects the series.
bool names_case(std::string_view pattern, const results::Series& series);

/// "gfx942" stands for "gfx942:sramecc+:xnack-" too.
bool arch_matches(std::string_view pattern, std::string_view arch);

}  // namespace kg::gate
