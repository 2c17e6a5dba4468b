#include "job/excuses.hpp"

#include <algorithm>
#include <tuple>

namespace kg::job {
namespace {

/// An entry has stopped failing on a target if all the cases that it names ran there, and passed.
bool now_passes(const Job& job, const JobResults& found, const config::KnownFailure& known,
                const Target& target, const TargetPlan& plan) {
  if (!includes(plan.level, known.level)) return false;
  // It may name cases that only the search finds.
  if (target.device.simulated && job.request.search_effort == 0) return false;
  for (const KernelPlan& kernel : plan.kernels) {
    const auto is_named = [&](const worker::PlannedCase& planned) {
      return known.matches({target.plugin.backend, target.device.name, target.device.arch, "",
                            kernel.kernel->op, kernel.kernel->variant, planned.name});
    };
    if (std::ranges::any_of(kernel.left_out, is_named)) return false;
  }
  bool passed = false;
  for (const CaseResult& result : found.cases) {
    if (result.item.target != &target || !known.matches(result.item.series())) continue;
    if (result.known != nullptr || results::is_failure(result.outcome.status)) return false;
    passed = passed || result.outcome.status == Status::kPass;
  }
  return passed;
}

void find_passing_known_failures(const Job& job, JobResults& found, const Plans& plans) {
  for (const config::KnownFailure& known : job.request.selection.config.known_failures) {
    // One entry may name several archs and fail on only some of them.
    const bool still_fails = std::ranges::count(found.cases, &known, &CaseResult::known) > 0;
    const bool passes = std::ranges::any_of(
        plans, [&](const auto& entry) { return now_passes(job, found, known, *entry.first, entry.second); });
    if (passes && !still_fails) found.now_passing.push_back(&known);
  }
}

/// Only the emulator has these two kinds of finding. It forgives some races and misalignments that the
/// simulator reports, so it cannot tell whether a waiver of another kind is needed.
bool can_show_unused(const worker::DeviceInfo& device, const cases::Leeway& waiver) {
  const std::string kind = waiver.subject.substr(0, waiver.subject.find(' '));
  return device.emulated() == (kind == "wait" || kind == "hazard");
}

/// Only the simulator and the emulator apply waivers. One that any of their devices needed is in use, and
/// nothing is known of a kernel that did not get through all its cases.
void find_unused_waivers(JobResults& found, const Plans& plans) {
  const auto identity = [](const worker::KernelInfo& kernel, const cases::Leeway& waiver) {
    return std::tuple(kernel.op, config::without_branch(kernel.variant), waiver.subject);
  };
  std::set<std::tuple<std::string, std::string_view, std::string>> in_use;
  for (const CaseResult& result : found.cases) {
    const worker::KernelInfo& kernel = *result.item.kernel;
    for (const std::uint32_t index : result.outcome.used_waivers) {
      if (index < kernel.leeway.size()) in_use.insert(identity(kernel, kernel.leeway[index]));
    }
  }
  for (const auto& [target, plan] : plans) {
    if (!target->device.simulated) continue;
    for (const KernelPlan& kernel : plan.kernels) {
      const bool cut_short = std::ranges::any_of(found.cases, [&](const CaseResult& result) {
        return result.item.kernel == kernel.kernel && result.outcome.cause == SkipCause::kAfterFailure;
      });
      if (cut_short || !kernel.left_out.empty()) continue;
      for (const cases::Leeway& leeway : kernel.kernel->leeway) {
        if (leeway.kind == cases::Leeway::Kind::kWaiver && can_show_unused(target->device, leeway) &&
            !in_use.contains(identity(*kernel.kernel, leeway)))
          found.unused_waivers.insert(&leeway);
      }
    }
  }
}

}  // namespace

void review_excuses(const Job& job, JobResults& found, const Plans& plans) {
  find_passing_known_failures(job, found, plans);
  find_unused_waivers(found, plans);
}

}  // namespace kg::job
