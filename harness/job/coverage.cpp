#include "job/coverage.hpp"

#include <algorithm>
#include <set>

#include "job/emulated_cases.hpp"
#include "support/text.hpp"
#include "verdict/unrun_cases.hpp"

namespace kg::job {
namespace {

/// What one step of a job, checking or timing, did with each planned case.
class StepResults {
 public:
  StepResults(const Plans& plans, const std::vector<CaseResult>& results) {
    for (const CaseResult& result : results) {
      outcomes_[{result.item.kernel, result.item.name}] = &result.outcome;
      if (result.is_searched && facts_of({}, result.outcome).was_exercised())
        settled_ops_.emplace(result.item.target, result.item.kernel->op);
    }
    for (const auto& [target, plan] : plans) {
      for (const KernelPlan& kernel : plan.kernels) {
        for (const worker::PlannedCase& planned : kernel.cases) {
          if (!settles(*kernel.kernel, planned)) continue;
          settled_ops_.emplace(target, kernel.kernel->op);
          settled_cases_.emplace(target, kernel.kernel->op + "/" + planned.name);
        }
      }
    }
  }

  /// A case that was tuned or timed leaves no outcome, which here reads as a pass.
  const CaseOutcome& outcome(const worker::KernelInfo& kernel, const worker::PlannedCase& planned) const {
    static const CaseOutcome kTimed{.evidence = true};
    const auto found = outcomes_.find({&kernel, planned.name});
    return found != outcomes_.end() ? *found->second : kTimed;
  }

  /// Whether the case was put to the test, or else is accounted for as a failure or as one that could not
  /// run.
  bool settles(const worker::KernelInfo& kernel, const worker::PlannedCase& planned) const {
    const CaseOutcome& own = outcome(kernel, planned);
    return facts_of(planned, own).was_exercised() || own.cause == SkipCause::kUnable ||
           own.cause == SkipCause::kAfterFailure;
  }

  bool has_op(const Target* target, const std::string& op) const {
    return settled_ops_.contains({target, op});
  }
  bool has_op(const std::string& op) const {
    return std::ranges::any_of(settled_ops_, [&](const auto& entry) { return entry.second == op; });
  }
  bool has_case(const Target* target, const std::string& op, const std::string& name) const {
    return settled_cases_.contains({target, op + "/" + name});
  }

 private:
  std::map<std::pair<const worker::KernelInfo*, std::string>, const CaseOutcome*> outcomes_;
  std::set<std::pair<const Target*, std::string>> settled_ops_, settled_cases_;
};

/// A shape that the user listed must run. Where declarations divide an op among variants, one of them will
/// do.
void find_unrun_shapes(JobResults& found, Target& target, const TargetPlan& plan, const StepResults& step) {
  for (const KernelPlan& kernel : plan.kernels) {
    std::vector<const worker::PlannedCase*> unrun;
    for (const worker::PlannedCase& planned : kernel.cases) {
      const CaseOutcome& outcome = step.outcome(*kernel.kernel, planned);
      if (planned.listed_at.empty() || outcome.status != Status::kUnsupported ||
          outcome.cause == SkipCause::kUnable)
        continue;
      const bool may_share = outcome.cause == SkipCause::kDeclared || target.choice.bundled;
      if (!may_share || !step.has_case(&target, kernel.kernel->op, planned.name)) unrun.push_back(&planned);
    }
    if (unrun.empty()) continue;
    found.untested.kernels.push_back(untested_kernel(
        target, *kernel.kernel, plan.level,
        fmt::format("it does not take {} from a shapes file, {}'{}' at {} ({})",
                    counted(std::ssize(unrun), "case"), unrun.size() > 1 ? "such as " : "", unrun[0]->name,
                    unrun[0]->listed_at, step.outcome(*kernel.kernel, *unrun[0]).reason())));
  }
}

/// A bundled variant may rest on a library that this machine lacks. Another variant then serves its op.
void excuse_bundled_variants(JobResults& found, const TargetPlan& plan, const Target& target,
                             const StepResults& step) {
  if (!target.choice.bundled) return;
  std::erase_if(found.untested.kernels, [&](const UntestedKernel& gap) {
    return gap.item.target == &target && gap.level == plan.level &&
           step.has_op(&target, gap.item.kernel->op) && target.has_siblings(*gap.item.kernel);
  });
}

/// Filters may select, of a kernel that is fine, only cases that say nothing. A shard may well hold only
/// such.
void find_ops_filtered_to_nothing(const Job& job, JobResults& found, const Plans& plans,
                                  const StepResults& step) {
  if (job.request.selection.shard.count > 1) return;
  std::set<std::string> told;
  for (const UntestedKernel& gap : found.untested.kernels) told.insert(gap.item.kernel->op);
  for (const auto& [target, plan] : plans) {
    for (const KernelPlan& kernel : plan.kernels) {
      const std::string& op = kernel.kernel->op;
      if (kernel.cases.empty() || step.has_op(op) || !told.insert(op).second) continue;
      const CaseOutcome& first = step.outcome(*kernel.kernel, kernel.cases.front());
      found.untested.selection.push_back(
          fmt::format("{}: none of the selected cases was verified ({})", op,
                      first.status == Status::kPass ? "no elements" : first.reason()));
    }
  }
}

void find_suites_with_no_kernel(const Job& job, JobResults& found, const Plans& plans) {
  const Selection& selection = job.request.selection;
  if (!selection.variants.empty()) return;
  std::set<std::string> unserved;
  for (const Target& target : job.fleet.targets) {
    for (const worker::SuiteInfo& suite : target.plugin.suites) {
      const bool own = std::ranges::find_first_of(suite.libraries, job.request.compiled.own_libraries) !=
                       suite.libraries.end();
      if (own && may_select(selection, suite.op)) unserved.insert(suite.op);
    }
  }
  for (const auto& [target, plan] : plans) {
    for (const KernelPlan& kernel : plan.kernels) unserved.erase(kernel.kernel->op);
  }
  for (const std::string& binding : selection.left_out) unserved.erase(binding.substr(0, binding.find('/')));
  for (const std::string& op : unserved) {
    const auto& exemptions = selection.config.exemptions;
    const auto exemption =
        std::ranges::find_if(exemptions, [&](const auto& one) { return one.matches({.op = op}); });
    if (exemption != exemptions.end()) {
      found.job_caveats.push_back({results::CaveatKind::kExempt, exemption->text()});
    } else {
      found.untested.of_job.push_back(
          fmt::format("{}: the project has this suite, and no kernel for it ran here", op));
    }
  }
}

bool is_named_and_unusable(const Target& target) { return target.choice.named && !target.unusable.empty(); }

std::string emulator_advice(const Unavailable& plugin) {
  const std::string arch = plugin.plugin.archs.substr(0, plugin.plugin.archs.find('|'));
  const bool could_emulate =
      parse_backend(plugin.plugin.backend) == backend_of_arch(arch) && !plugin.choice.emulated &&
      (arch.starts_with("gfx") || arch.starts_with("sm_")) && fs::exists(emulator_library());
  return could_emulate
             ? "; to emulate a GPU, give a device such as --device " + emulated_name(arch_that_emulates(arch))
             : "";
}

void find_unused_plugins(const Job& job, JobResults& found) {
  for (const Unavailable& plugin : job.fleet.unavailable) {
    if (plugin.choice.named || plugin.broken())
      found.untested.of_job.push_back(fmt::format("{} is unavailable: {}{}", plugin.choice.name,
                                                  plugin.plugin.unusable, emulator_advice(plugin)));
  }
  for (const Target& target : job.fleet.targets) {
    if (is_named_and_unusable(target))
      found.untested.of_job.push_back(fmt::format("{} is unavailable: {}", target.label, target.unusable));
  }
}

void find_unrun_cases(const Job& job, JobResults& found) {
  std::vector<verdict::CaseRow> rows;
  std::deque<std::string> reasons;
  for (const CaseResult& result : found.cases) {
    const CaseOutcome& outcome = result.outcome;
    // Such a device is reported once, and not for each of its kernels.
    const SkipCause cause = is_named_and_unusable(*result.item.target) ? SkipCause::kNone : result.cause();
    rows.push_back({result.item.series(), result.level == Level::kTimed, outcome.status, cause,
                    reasons.emplace_back(outcome.reason())});
  }
  for (const TimedCase& timed : found.timed) rows.push_back({timed.item.series(), true});
  verdict::UnrunCases unrun = verdict::find_unrun_cases(rows, job.request.selection.config.exemptions);
  found.untested.cases = std::move(unrun.untested);
  for (const verdict::ExemptedRow& exempted : unrun.exempted)
    found.cases[exempted.row].exemption = exempted.caveat;
}

void find_unmatched_selectors(const Job& job, JobResults& found) {
  const Selection& selection = job.request.selection;
  const auto add = [&](const char* what, const char* option, const std::string& word) {
    found.untested.selection.push_back(fmt::format("no {} matches {} {}", what, option, shell_quote(word)));
  };
  for (const std::string& word : selection.devices) {
    const auto is_named = [&](const Target& target) { return names_device(word, target.device); };
    if (std::ranges::none_of(job.fleet.targets, is_named)) add("device", "--device", word);
  }
  if (job.fleet.targets.empty()) return;
  for (const std::string& filter : selection.filters) {
    if (!found.matched_filters.contains(filter)) add("case", "--filter", filter);
  }
  for (const std::string& pattern : selection.variants) {
    if (!found.matched_variants.contains(pattern)) add("selected kernel", "--variant", pattern);
  }
}

/// Why a job that has no other gap still has nothing to show, if it has not.
std::optional<std::string> why_nothing_ran(const Job& job, const JobResults& found) {
  const bool checked = std::ranges::any_of(found.cases, [](const CaseResult& result) {
    return result.outcome.status != Status::kSkipped && result.outcome.status != Status::kUnsupported;
  });
  if (checked || !found.tuned.empty() || !found.timed.empty() || !found.counted.empty()) return std::nullopt;
  const auto& targets = job.fleet.targets;
  const bool compiled =
      std::ranges::count(job.request.compiled.rows, Status::kCompiledOnly, &results::CheckRow::status) > 0;
  if (targets.empty() && compiled &&
      std::ranges::all_of(job.request.selection.plugins, &PluginChoice::emulated))
    return "it was only compiled";
  if (!targets.empty() && found.cases.empty() &&
      std::ranges::all_of(targets, [](const Target& target) { return target.device.simulated; }) &&
      found.was_to_time) {
    return fmt::format("the {} is checked and never timed",
                       targets[0].device.emulated() ? "emulator" : "simulator");
  }
  const auto was_built_empty = [](const Target& target) {
    return target.choice.bundled && target.plugin.kernels.empty();
  };
  if (!targets.empty() && std::ranges::all_of(targets, was_built_empty)) {
    return "this kernelgate has no bundled kernels; name your own sources, or build it with "
           "-DKERNELGATE_KERNELS=ON";
  }
  if (!found.untested.all().empty()) return std::nullopt;
  const auto& plugins = job.request.selection.plugins;
  if (targets.empty() && !plugins.empty() && plugins.front().python)
    return fmt::format("{} has no kernel; give an op one with its method `kernel`",
                       compile::shown(plugins.front().path));
  return targets.empty()       ? "no plugin has a device"
         : found.cases.empty() ? "no case was selected"
                               : "every case was unsupported or skipped";
}

}  // namespace

verdict::CaseFacts facts_of(const worker::PlannedCase& planned, const CaseOutcome& outcome) {
  // The maximum of an empty row is still a result, and shows as evidence.
  return {outcome.status,   outcome.cause,
          outcome.reason(), outcome.evidence || !planned.has_zero_size,
          outcome.evidence, planned.sizes_above_one};
}

UntestedKernel untested_kernel(Target& target, const worker::KernelInfo& kernel, Level level,
                               const std::string& why) {
  return {
      {&target, &kernel, ""}, level, fmt::format("{} on {}: {}", target.name_of(kernel), target.label, why)};
}

JobResults review_plans(const Job& job, const Plans& plans) {
  JobResults found;
  for (const auto& [target, plan] : plans) {
    for (const KernelPlan& kernel : plan.kernels) {
      found.matched_filters.insert(kernel.matched_filters.begin(), kernel.matched_filters.end());
      for (const std::string& pattern : job.request.selection.variants) {
        if (config::variant_matches(pattern, kernel.kernel->variant)) found.matched_variants.insert(pattern);
      }
    }
    std::vector<std::string> ops(target->plugin.suites.size());
    std::ranges::transform(target->plugin.suites, ops.begin(), &worker::SuiteInfo::op);
    for (const std::string& op : plan.ops_with_no_suite) {
      found.untested.of_job.push_back(
          fmt::format("no suite defines the op '{}' of {}{}", op, target->choice.name, suggestion(op, ops)));
    }
  }
  return found;
}

void review_checks(Job& job, JobResults& found, const Plans& plans) {
  const StepResults step(plans, found.cases);
  for (Target& target : job.fleet.targets) {
    excuse_bundled_variants(found, plans.at(&target), target, step);
    find_unrun_shapes(found, target, plans.at(&target), step);
  }
  find_ops_filtered_to_nothing(job, found, plans, step);
  if (job.request.compiled.exit != Exit::kFailed) find_suites_with_no_kernel(job, found, plans);
}

void review_timing(Job& job, JobResults& found, const Plans& plans, const std::vector<CaseResult>& earlier) {
  std::vector<CaseResult> untimed = found.cases;
  std::ranges::copy_if(earlier, std::back_inserter(untimed), is_timing_level, &CaseResult::level);
  const StepResults step(plans, untimed);
  for (Target& target : job.fleet.targets) {
    const auto plan = plans.find(&target);
    if (plan == plans.end()) continue;
    for (const KernelPlan& kernel : plan->second.kernels) {
      const auto settles = [&](const auto& planned) { return step.settles(*kernel.kernel, planned); };
      if (kernel.cases.empty() || !kernel.left_out.empty() || std::ranges::any_of(kernel.cases, settles))
        continue;
      found.untested.kernels.push_back(
          untested_kernel(target, *kernel.kernel, Level::kTimed,
                          fmt::format("it declined every timed case ({})",
                                      step.outcome(*kernel.kernel, kernel.cases.back()).reason())));
    }
    excuse_bundled_variants(found, plan->second, target, step);
    find_unrun_shapes(found, target, plan->second, step);
  }
  for (const TimedCase& timed : found.timed) {
    if (!timed.beats_roofline) continue;
    found.untested.kernels.push_back(
        untested_kernel(*timed.item.target, *timed.item.kernel, Level::kTimed,
                        fmt::format("the time of '{}' beats the roofline, so either the kernel skips work or "
                                    "its suite counts too much",
                                    timed.item.name)));
  }
  find_ops_filtered_to_nothing(job, found, plans, step);
}

void review_counts(const Job& job, JobResults& found) {
  if (std::ranges::none_of(job.fleet.targets, [](const Target& target) { return target.device.emulated(); }))
    found.untested.selection.emplace_back(
        "only the emulator counts, and none of its devices has these kernels");
  std::map<std::string, std::string> reasons;  // By kernel. One is empty once a case has been counted.
  for (const cost::CaseCost& row : found.counted) {
    std::string& reason =
        reasons
            .try_emplace(fmt::format("{} ({}) on {}", row.common.op, row.common.variant, row.common.arch),
                         row.reason)
            .first->second;
    if (!reason.empty()) reason = row.reason;
  }
  for (const auto& [kernel, reason] : reasons) {
    if (!reason.empty())
      found.untested.selection.push_back(fmt::format("{}: no case could be counted ({})", kernel, reason));
  }
}

void review_job(const Job& job, JobResults& found) {
  std::ranges::copy(job.request.compiled.untested, std::back_inserter(found.untested.of_job));
  find_unused_plugins(job, found);
  review_emulated_cases(job, found);
  find_unrun_cases(job, found);
  if (job.request.compiled.exit == Exit::kFailed) return;
  find_unmatched_selectors(job, found);
  if (const auto reason = why_nothing_ran(job, found))
    found.untested.selection.push_back("nothing ran: " + *reason);
}

}  // namespace kg::job
