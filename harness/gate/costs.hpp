// Compares the emulator's estimates. They have no noise, so one of each side is enough.
#pragma once

#include "cost/dearer_lines.hpp"
#include "gate/policy.hpp"

namespace kg::gate {

struct CostChange {
  cost::CaseCost before, after;
  bool is_dearer = false;  ///< By more than the policy allows. Otherwise it is cheaper, or has new waste.
  bool fails = false;
  std::string accepted;  ///< The reason from the file of accepted changes.
  std::vector<cost::DearerLine> lines;

  double ratio() const { return after.estimate / before.estimate; }
  /// "dearer", "wasteful" or "cheaper"
  std::string_view verdict() const {
    return is_dearer ? "dearer" : ratio() < 1 && lines.empty() ? "cheaper" : "wasteful";
  }
  /// The case, the change and its lines.
  std::string sentence() const;
};

struct CostComparison {
  std::vector<CostChange> changes;           ///< The dearest first.
  std::int64_t compared = 0, identical = 0;  ///< Cases, and those of them with the very same counts.
  std::vector<std::string> untested;         ///< What the head lacks on an arch whose costs must hold.
};

/// Takes the newest estimate of each case on each side.
CostComparison compare_costs(const std::vector<cost::CaseCost>& base, const std::vector<cost::CaseCost>& head,
                             const Policy& policy);

/// The newest estimate of each case that its arch's newest commit has.
std::vector<cost::CaseCost> latest_costs(const std::vector<cost::CaseCost>& all, const Policy& policy);

/// Holds each of those against the one of the commit before.
CostComparison compare_latest_costs(const std::vector<cost::CaseCost>& all, const Policy& policy);

/// Each change from one estimate of a case to the next, oldest first.
std::vector<CostChange> cost_steps(const std::vector<cost::CaseCost>& all, const Policy& policy);

}  // namespace kg::gate
