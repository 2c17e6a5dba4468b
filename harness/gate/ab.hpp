#pragma once

#include <string>
#include <vector>

#include "gate/outcome.hpp"
#include "gate/policy.hpp"

namespace kg::gate {

/// How many times its first runs a case may get. A shared CPU, with 10% of noise, needs that many.
constexpr int kMostRunsFactor = 16;
/// From this many times its first runs on, a comparison goes on only if it has no verdict.
constexpr int kLateRunsFactor = 4;

struct Experiment {
  /// For each side, a `kernelgate bench` command line without --runs, --out and --filter.
  std::vector<std::string> base, head;
  fs::path folder;  ///< The runs go to base/ and head/ in it.
  int runs = kUsualRuns;
  int most_runs = kMostRunsFactor * kUsualRuns;
};

/// `bench` found no case, or no device.
struct NothingToTime : Error {
  explicit NothingToTime(const std::string& message) : Error(Exit::kNoVerdict, message) {}
};

/// Gates the results in head/ of an experiment's folder against those in base/.
Outcome compare_runs(const fs::path& folder, const Policy& policy);

/// Times the two sides in fresh processes that take turns, and gates them. The runs of a case that has no
/// verdict are doubled until `most_runs`, and twice at most for one that looks slower than its floor without
/// proof. Each look at the data spends its share of the false alarms.
Outcome run_ab(const Experiment& experiment, Policy policy);

}  // namespace kg::gate
