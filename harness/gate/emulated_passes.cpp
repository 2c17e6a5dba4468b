#include "gate/emulated_passes.hpp"

#include "config/config.hpp"
#include "support/emulation.hpp"

namespace kg::gate {

EmulatedPasses::EmulatedPasses(const results::ResultSet& head) : catalog_(*head.catalog()) {
  for (const results::Check& row : head.checks()) {
    const results::Series series = catalog_.series(row.series);
    if (row.cause == results::SkipCause::kEmulated && series.case_name == results::kCompileCase)
      unbuilt_.emplace(series.arch, series.op, series.variant);
    if (row.status != results::Status::kPass || !is_emulated_name(series.arch)) continue;
    kernels_.emplace(plain_arch(series.arch), series.op, series.variant);
    cases_.emplace(series.op, series.variant, series.case_name);
  }
}

bool EmulatedPasses::covers(const results::Check& before, const results::Check* after) const {
  const results::Series series = catalog_.series(before.series);
  const std::string arch = arch_of_device_for(std::string(series.arch));
  const Names kernel(arch, series.op, series.variant);
  // On an emulated device that status marks a kernel which no test launched, so there is nothing to lose.
  if (before.status == results::Status::kCompiledOnly)
    return (after == nullptr || !is_failure(after->status)) &&
           (is_emulated_name(series.arch) || kernels_.contains(kernel));
  const bool left_to_emulator =
      after != nullptr ? after->cause == results::SkipCause::kEmulated : unbuilt_.contains(kernel);
  return left_to_emulator && parse_backend(series.backend) == Backend::kSim &&
         cases_.contains({series.op, config::without_branch(series.variant), series.case_name});
}

}  // namespace kg::gate
