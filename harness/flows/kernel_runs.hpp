// Which of a project's kernels ran in a check or in its tests, and how that ended.
#pragma once

#include "flows/exec/exec.hpp"
#include "flows/job_flow.hpp"
#include "library/source_index.hpp"
#include "support/wire.hpp"

namespace kg::flows {

struct KernelRun {
  std::uint32_t kernel = 0;  ///< Its place in SourceIndex::kernels.
  std::string failure;       ///< Empty for a pass.
  bool is_fallback = false;
  std::string arch;
};
KG_WIRE(KernelRun, m.kernel, m.failure, m.is_fallback, m.arch)

std::vector<KernelRun> kernel_runs(const library::SourceIndex& index, const FinishedJob& checked);
std::vector<KernelRun> kernel_runs(const library::SourceIndex& index, const ExecResults& tested);

/// The first failure of the kernel, or else a pass, or else null.
const KernelRun* telling_run(const std::vector<KernelRun>& runs, std::size_t kernel);

/// The sources of a project for either vendor, with its suites.
std::vector<library::SourceUnit> units_of(const compile::Project& project);

}  // namespace kg::flows
