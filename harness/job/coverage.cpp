#include "job/coverage.hpp"

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace kg::job {
namespace {

bool was_tested(const Outcome& outcome) {
  return outcome.evidence || outcome.status == Status::kKnownFailure || results::is_failure(outcome.status);
}

void find_untested(Job& job, const Target& target, const TargetPlan& plan) {
  std::set<const worker::KernelInfo*> tested;
  std::set<std::string> tested_ops;
  std::map<const worker::KernelInfo*, const Outcome*> why;
  for (const CaseResult& result : job.cases) {
    if (result.item.target != &target) continue;
    if (was_tested(result.outcome)) {
      tested.insert(result.item.kernel);
      tested_ops.insert(result.item.kernel->op);
    }
    // A reason that the kernel or the device gave says more than one of its declarations.
    const Outcome*& reason = why[result.item.kernel];
    const bool declared =
        result.outcome.title.starts_with("needs ") || result.outcome.title.starts_with("does not declare");
    if (result.outcome.status != Status::kPass && (reason == nullptr || !declared)) reason = &result.outcome;
  }
  for (const KernelPlan& kernel : plan.kernels) {
    // A bundled variant may rest on a library that this machine lacks, and a huge case on memory.
    const bool excused =
        plan.level == "huge" || (target.choice.bundled && tested_ops.contains(kernel.kernel->op));
    const bool all_excluded =
        std::all_of(kernel.cases.begin(), kernel.cases.end(), [](const auto& c) { return c.excluded; });
    // A few cases, picked by a filter or a shard, may well hold no evidence.
    const bool too_few = !kernel.left_out.empty() && (kernel.filtered || kernel.cases.size() < 20);
    if (tested.contains(kernel.kernel) || kernel.cases.empty() || excused || too_few) continue;
    const Outcome* reason = why[kernel.kernel];
    job.gaps.push_back(fmt::format(
        "{} on {}: {}{}", target.name_of(*kernel.kernel), target.label,
        all_excluded ? "its declarations exclude every case" : "no case is evidence that it is right",
        reason != nullptr ? " (" + reason->reason() + ")" : ""));
  }
}

/// An entry has stopped failing on a target if all the cases that it names ran there, and passed.
bool now_passes(const Job& job, const config::KnownFailure& known, const Target& target,
                const TargetPlan& plan) {
  if (!known.shows_at(plan.level)) return false;
  const auto names = [&](const worker::KernelInfo& kernel, const std::string& name) {
    return known.matches(kernel.op, name, target.plugin.backend, target.device.arch, kernel.variant);
  };
  for (const KernelPlan& kernel : plan.kernels) {
    if (std::any_of(kernel.left_out.begin(), kernel.left_out.end(),
                    [&](const auto& name) { return names(*kernel.kernel, name); })) {
      return false;
    }
  }
  bool passed = false;
  for (const CaseResult& result : job.cases) {
    if (result.item.target != &target || !names(*result.item.kernel, result.item.name)) continue;
    if (result.outcome.status == Status::kKnownFailure) return false;
    passed = passed || result.outcome.status == Status::kPass;
  }
  return passed;
}

}  // namespace

void review_checks(Job& job, const std::map<const Target*, TargetPlan>& plans) {
  for (const Target& target : job.fleet.targets) {
    if (target.unusable.empty()) find_untested(job, target, plans.at(&target));
  }
  for (const config::KnownFailure& known : job.settings.selection.config.known_failures) {
    // One entry may name several archs and fail on only some of them.
    const bool still_fails = std::any_of(job.cases.begin(), job.cases.end(),
                                         [&](const CaseResult& r) { return r.known == &known; });
    const bool passes = std::any_of(plans.begin(), plans.end(), [&](const auto& entry) {
      return now_passes(job, known, *entry.first, entry.second);
    });
    if (passes && !still_fails) job.now_passing.push_back(&known);
  }
}

void review_job(Job& job) {
  const Selection& selection = job.settings.selection;
  for (const Unavailable& plugin : job.fleet.unavailable) {
    if (plugin.choice.named)
      job.gaps.push_back(fmt::format("{} is unavailable: {}", plugin.choice.name, plugin.plugin.unusable));
  }
  for (const Target& target : job.fleet.targets) {
    if (!target.unusable.empty() && target.choice.named)
      job.gaps.push_back(fmt::format("{} is unavailable: {}", target.label, target.unusable));
  }
  const bool checked = std::any_of(job.cases.begin(), job.cases.end(), [](const CaseResult& result) {
    return result.outcome.status == Status::kPass || was_tested(result.outcome);
  });
  if (job.other_exit == Exit::kFailed) return;
  if (checked || !job.tuned.empty() || !job.timed.empty() || !job.gaps.empty()) return;
  std::string reason = "every case was unsupported or skipped";
  if (job.fleet.targets.empty()) {
    reason = !job.settings.compiled.only.empty() && selection.plugins.empty() ? "it was only compiled"
             : selection.devices.empty() ? "no plugin has a device"
                                         : "no device matches --device " + join(selection.devices, ", ");
  } else if (job.cases.empty()) {
    const auto& targets = job.fleet.targets;
    const bool simulated =
        std::all_of(targets.begin(), targets.end(), [](const Target& t) { return t.device.simulated; });
    reason = selection.filters.empty() ? "no case was selected"
                                       : "no case matches --filter " + shell_line(selection.filters);
    if (simulated) reason += " (the simulator is checked and never timed)";
  }
  job.gaps.push_back("nothing ran: " + reason);
}

}  // namespace kg::job
