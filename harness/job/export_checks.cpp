#include "job/export_checks.hpp"

#include <algorithm>

#include "job/failures.hpp"
#include "support/progress.hpp"

namespace kg::job {
namespace {

/// The checks of one kernel's chosen configurations.
struct KernelChoices {
  std::vector<std::string> cases;
  std::map<std::string, ShapesServed> reach;  ///< By configuration.
};

using ChoicesByKernel = std::map<const worker::KernelInfo*, KernelChoices>;

/// Lists the cases for each kernel of the target that is among `choices`.
void plan_choice_checks(const Job& job, Target& target, ChoicesByKernel& choices) {
  Selection whole = job.request.selection;
  whole.shard = {};
  whole.filters.clear();
  for (const worker::KernelInfo& kernel : target.plugin.kernels) {
    if (choices.contains(&kernel)) whole.filters.push_back(kernel.op);
  }
  if (whole.filters.empty()) return;
  target.worker->forget_device();  // Its lock is not held here.
  for (const std::optional<Level> level : {job.request.level, std::optional(Level::kTimed)}) {
    for (const KernelPlan& kernel : plan_for(target, whole, level).kernels) {
      const auto own = choices.find(kernel.kernel);
      if (own == choices.end()) continue;
      for (const worker::PlannedCase& planned : kernel.cases) {
        if (!planned.excluded) own->second.cases.push_back(planned.name);
      }
    }
  }
}

/// What one case says about a configuration. A failure goes to `failures`.
ShapesServed reach_on_case(const Job& job, const Item& item, const std::string& config,
                           std::vector<CaseResult>& failures) {
  const auto check = [&](const std::string& configs) {
    if (const auto refusal = job.refusal(item)) return job.judge(item, Level::kTuned, *refusal);
    const auto seed = static_cast<std::uint64_t>(job.request.seed);
    return job.judge(item, Level::kTuned,
                     item.target->worker->check({item.kernel->index, item.name, seed, configs}));
  };
  if (job.refusal(item)) return ShapesServed::kOwnShape;
  const CaseResult result = check(config);
  const Status status = result.outcome.status;
  if (status == Status::kPass) return ShapesServed::kAnyShape;
  if (!results::is_failure(status)) {
    // A case that the kernel declines anyway, or is known to fail, is not this configuration's doing.
    const CaseOutcome usual = check("default").outcome;
    return usual.status == status && usual.cause == result.outcome.cause ? ShapesServed::kAnyShape
                                                                         : ShapesServed::kOwnShape;
  }
  // As in the search, a launch that the device refuses only rules its configuration out.
  if (result.outcome.check == CheckKind::kLaunch && check("default").outcome.status == Status::kPass)
    return ShapesServed::kOwnShape;
  failures.push_back(result);
  return ShapesServed::kNoShape;
}

JobResults check_target_choices(const Job& job, Target& target, ChoicesByKernel& choices,
                                Progress& progress) {
  JobResults found;
  for (const worker::KernelInfo& kernel : target.plugin.kernels) {
    const auto own = choices.find(&kernel);
    if (own == choices.end()) continue;
    for (const std::string& name : own->second.cases) {
      for (auto& [config, reach] : own->second.reach) {
        if (reach != ShapesServed::kNoShape)
          reach = std::max(reach, reach_on_case(job, {&target, &kernel, name}, config, found.cases));
      }
      progress.step(fmt::format("{} {}", target.label, kernel.op));
    }
  }
  found.failures = find_causes(job, found.cases, job.request.shrink_seconds);
  return found;
}

}  // namespace

std::vector<CheckedChoice> check_choices(Job& job, JobResults& found) {
  ChoicesByKernel choices;
  for (const TunedCase& tuned : found.tuned) {
    for (const results::TuningRow& row : tuned.rows) {
      // A kernel with nothing to tune gets no advice from the header.
      if (row.chosen && !row.config.empty())
        choices[tuned.item.kernel].reach[row.config] = ShapesServed::kAnyShape;
    }
  }
  for (Target& target : job.fleet.targets) plan_choice_checks(job, target, choices);
  std::int64_t total = 0;
  for (const auto& [kernel, own] : choices) total += std::ssize(own.cases);
  Progress progress("check for export", total);
  found.add(job.on_each_target(Purpose::kChecking, [&](Target& target) {
    return check_target_choices(job, target, choices, progress);
  }));

  std::vector<CheckedChoice> checked;
  for (const TunedCase& tuned : found.tuned) {
    for (const results::TuningRow& row : tuned.rows) {
      if (!row.chosen) continue;
      checked.push_back(
          {row, row.config.empty() ? ShapesServed::kAnyShape : choices[tuned.item.kernel].reach[row.config]});
    }
  }
  return checked;
}

}  // namespace kg::job
