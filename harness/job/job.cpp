#include "job/job.hpp"

#include <algorithm>

#include "job/search.hpp"
#include "results/commit.hpp"
#include "results/provenance.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "verdict/verdict.hpp"

namespace kg::job {
namespace {

/// Each hang costs a whole timeout, and a kernel that hangs on every case would use up the night.
constexpr int kMostHangs = 3;

}  // namespace

Job::Job(JobRequest given)
    : request(std::move(given)),
      fleet(discover(request.selection)),
      run(results::new_run_label()),
      date(results::current_date()),
      commit(results::current_commit()) {}

Plans Job::plan(Purpose purpose) {
  Plans plans;
  for (Target& target : fleet.targets) {
    if (!serves(target, purpose)) continue;
    // With the device open, a new worker would make a context there before the device's lock is taken.
    target.worker->forget_device();
    TargetPlan& plan = plans[&target] =
        plan_for(target, request.selection, purpose == Purpose::kChecking ? request.level : Level::kTimed);
    const table::Shard& shard = request.selection.shard;
    for (KernelPlan& kernel : plan.kernels) {
      kernel.may_search = kernel.may_search && search_budget(request, plan.level) > 0;
      kernel.searches = kernel.may_search && deal(kernel.kernel->op, {""}, shard.count)[0] == shard.index;
    }
  }
  return plans;
}

JobResults Job::on_each_target(Purpose purpose, const std::function<JobResults(Target&)>& work) {
  // Each thread fills an entry that is already there.
  std::map<const Target*, JobResults> parts;
  for (const Target& target : fleet.targets) parts[&target];
  for_each_target(fleet, purpose, [&](Target& target) { parts.at(&target) = work(target); });
  JobResults all;
  for (const Target& target : fleet.targets) all.add(std::move(parts.at(&target)));
  return all;
}

CaseResult Job::judge(const Item& item, Level level, CaseOutcome outcome) const {
  CaseResult result{item, level, std::move(outcome)};
  if (!results::is_failure(result.outcome.status)) return result;
  for (const config::KnownFailure& known : request.selection.config.known_failures) {
    if (!known.matches(item.series()) || !known.excuses(result.outcome.status, result.outcome.check_name()))
      continue;
    result.known = &known;
    result.outcome.status = Status::kKnownFailure;
    break;
  }
  return result;
}

std::optional<CaseOutcome> Job::refusal(const Item& item) const {
  if (!item.target->open()) return check::skipped(SkipCause::kUnable, item.target->unusable);
  if (item.target->worker->hangs(item.kernel->index) < kMostHangs) return std::nullopt;
  // If a known failure excuses the hangs, these cases are all that keeps the job from passing unchecked.
  const bool excused = std::ranges::any_of(request.selection.config.known_failures, [](const auto& known) {
    return known.excuses(Status::kHang, "hang");
  });
  return check::skipped(excused ? SkipCause::kUnable : SkipCause::kAfterFailure,
                        fmt::format("the kernel has already hung {} times", kMostHangs));
}

results::Common Job::common(const Item& item) const {
  const Target& target = *item.target;
  const table::Shard& shard = request.selection.shard;
  return {run,
          date,
          commit,
          target.plugin.backend,
          target.device.name,
          target.device.id,
          target.device.arch,
          item.kernel->op,
          item.kernel->variant,
          item.name,
          target.is_fallback(*item.kernel),
          shard.count > 0 ? fmt::format("{}/{}", shard.index, shard.count) : ""};
}

std::string Job::replay(const Item& item, Level level, const CaseOutcome& outcome) const {
  const Target& target = *item.target;
  // The tuner's own check of a configuration is an ordinary one.
  const bool timed = level == Level::kTimed;
  std::vector<std::string> words = {"kernelgate", timed ? "bench" : "check"};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  words.insert(words.end(), target.choice.replay.begin(), target.choice.replay.end());
  if (words[2] == "--plugin") {
    for (const std::string& suite : fleet.suites) add("--suite", suite);
  }
  if (target.device.simulated) add("--device", target.device.arch);
  if (target.device.gpu) add("--device", std::to_string(target.device.index));
  if (target.has_siblings(*item.kernel) || item.kernel->variant.find('@') != std::string::npos)
    add("--variant", item.kernel->variant);
  if (!outcome.config.empty()) add("--configs", outcome.config);
  if (timed && request.timer) add("--timer", timer_name(*request.timer));
  if (outcome.status == Status::kHang) add("--timeout", fmt::format("{}", request.selection.timeout));
  add(timed ? "--runs" : "--seed", timed ? "1" : std::to_string(request.seed));
  add("--filter", item.kernel->op + "/" + item.name);
  return shell_line(words);
}

Exit Job::exit_code(const JobResults& found) const {
  const bool failed = !found.failures.empty() || !found.now_passing.empty() ||
                      std::ranges::any_of(fleet.unavailable, &Unavailable::broken);
  return worst(request.compiled.exit, verdict::decide(failed, found.untested.all()));
}

std::string Job::signature(std::string_view command) const {
  const Selection& selection = request.selection;
  std::string all = wire::encoded(
      read_file("/proc/self/exe"), command, commit, selection.filters, selection.variants,
      selection.shard.index, selection.shard.count, request.level.value_or(Level::kUnstated), request.seed,
      request.configs, request.fail_fast, std::string(request.timer ? timer_name(*request.timer) : ""),
      request.runs, request.baseline, request.retune, request.exhaustive, request.tuning.string(),
      request.search_effort);
  for (const Target& target : fleet.targets)
    all += wire::encoded(target.label, target.plugin.hash, target.device.name);
  for (const std::string& suite : fleet.suites) all += read_file(suite);
  for (const config::ShapesFile& shapes : selection.config.shapes) all += read_file(shapes.file);
  for (const fs::path& file : selection.config.kept_cases) all += read_file(file);
  return hash_text(all);
}

}  // namespace kg::job
