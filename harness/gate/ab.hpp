#pragma once

#include <string>
#include <vector>

#include "gate/outcome.hpp"
#include "gate/policy.hpp"

namespace kg::gate {

struct Experiment {
  /// For each side, a `kernelgate bench` command line without --runs, --out and --filter.
  std::vector<std::string> base, head;
  fs::path folder;  ///< The runs go to base/ and head/ in it.
  int runs = kUsualRuns;
  int most_runs = 4 * kUsualRuns;
};

/// `bench` found no case, or no device.
struct NothingToTime : Error {
  explicit NothingToTime(const std::string& message) : Error(Exit::kNoVerdict, message) {}
};

/// Gates the results in head/ of an experiment's folder against those in base/.
Outcome compare_runs(const fs::path& folder, const Policy& policy);

/// Times the two sides in fresh processes that take turns, and gates them. The runs of the cases that are
/// still open are doubled until `most_runs`; each look at the data spends its share of the false alarms.
Outcome run_ab(const Experiment& experiment, Policy policy);

}  // namespace kg::gate
