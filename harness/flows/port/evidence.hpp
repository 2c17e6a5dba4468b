// Runs a project's own ops and tests on one emulated arch.
#pragma once

#include "flows/port/states.hpp"

namespace kg::flows {

struct PortEvidence {
  std::vector<KernelRun> runs;
  std::vector<std::string> untested;
  bool has_tests = false;
};
KG_WIRE(PortEvidence, m.runs, m.untested, m.has_tests)

/// Their result files go to `request.out`, unless the memo has the answer.
PortEvidence gather_evidence(const PortRequest& request, const PortProject& project,
                             const library::SourceIndex& index, const ArchBuild& build,
                             const ArchStates& states, const Memo& memo);

}  // namespace kg::flows
