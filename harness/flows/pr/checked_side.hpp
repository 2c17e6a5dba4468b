// Checks one side of a pull request.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "flows/kernel_runs.hpp"
#include "verdict/approval.hpp"

namespace kg::flows {

/// What the check says beyond its rows.
struct CheckedSide {
  std::set<std::string> declarations;
  std::vector<verdict::Concession> concessions;  ///< The kernels' waivers and looser bounds.
  /// By op. A reference in Python may lie in the library itself, so the base's cannot be run on the head.
  std::map<std::string, std::string> suite_fingerprints;
  std::vector<std::string> untested;  ///< Why there is no verdict, less the cases that no device could run.
  std::string trouble;                ///< Why a plugin failed as it loaded, which leaves no row.
  bool is_broken = false;             ///< That is its own doing, and no lack of this machine's.
  std::vector<KernelRun> runs;
};

CheckedSide check_side(job::JobRequest request, const library::SourceIndex& index);

}  // namespace kg::flows
