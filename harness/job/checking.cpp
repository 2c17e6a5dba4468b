// The check step: every planned case on every target.
#include <algorithm>
#include <future>

#include "job/bound_advice.hpp"
#include "job/coverage.hpp"
#include "job/emulator_replay.hpp"
#include "job/excuses.hpp"
#include "job/failures.hpp"
#include "job/steps.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

/// Called with each result as it comes, from the thread of its target.
using CaseListener = std::function<void(const CaseResult&)>;

CaseOutcome check_one(Job& job, const Item& item) {
  const std::string key = "check\n" + item.key();
  if (const auto kept = job.journal.find(key)) return wire::decoded<CaseOutcome>(*kept);
  if (const auto refusal = job.refusal(item)) return *refusal;
  CaseOutcome outcome = item.target->worker->check(
      {item.kernel->index, item.name, static_cast<std::uint64_t>(job.request.seed), job.request.configs});
  job.journal.record(key, wire::encoded(outcome));
  return outcome;
}

/// Why the kernel was not tested enough, if it was not. A filter or a shard may hold only cases that the
/// kernel refuses, so the cheapest of the others are tried until they settle that. They are not reported.
std::optional<std::string> find_shortfall(Job& job, Target& target, const KernelPlan& kernel,
                                          verdict::KernelCoverage coverage) {
  if (kernel.cases.empty() || !coverage.shortfall()) return std::nullopt;
  std::vector<worker::PlannedCase> others = kernel.left_out;
  std::erase_if(others,
                [](const worker::PlannedCase& other) { return other.excluded || other.has_zero_size; });
  std::ranges::stable_sort(others, {}, &worker::PlannedCase::cost);
  for (const worker::PlannedCase& other : others) {
    coverage.add(facts_of(other, check_one(job, {&target, kernel.kernel, other.name})));
    if (!coverage.shortfall()) return std::nullopt;
  }
  return coverage.shortfall();
}

JobResults check_target(Job& job, Target& target, const TargetPlan& plan, const CaseListener& listener,
                        Progress& progress) {
  JobResults found;
  for (const KernelPlan& kernel : plan.kernels) {
    bool failed = false;
    verdict::KernelCoverage coverage;
    for (const worker::PlannedCase& planned : kernel.cases) {
      const Item item{&target, kernel.kernel, planned.name};
      const CaseOutcome outcome = failed && job.request.fail_fast
                                      ? check::skipped(SkipCause::kAfterFailure, "an earlier case failed")
                                      : check_one(job, item);
      CaseResult& result = found.cases.emplace_back(job.judge(item, plan.level, outcome));
      result.cost = planned.cost;
      coverage.add(facts_of(planned, result.outcome));
      failed = failed || results::is_failure(result.outcome.status);
      listener(result);
      progress.step(fmt::format("{} {}", target.label, kernel.kernel->op));
    }
    if (const auto shortfall = find_shortfall(job, target, kernel, coverage))
      found.untested.kernels.push_back(untested_kernel(target, *kernel.kernel, plan.level, *shortfall));
  }
  found.failures = find_causes(job, found.cases, job.request.shrink_seconds);
  advise_on_bounds(job, target, found);
  replay_on_emulator(job, target, found);
  return found;
}

JobResults check_planned(Job& job, const Plans& plans, const CaseListener& listener) {
  Progress progress("check", total_size(plans));
  JobResults found = review_plans(job, plans);
  found.add(job.on_each_target(Purpose::kChecking, [&](Target& target) {
    return check_target(job, target, plans.at(&target), listener, progress);
  }));
  review_checks(job, found, plans);
  review_excuses(job, found, plans);
  return found;
}

/// The planned cases as tests, each of which waits for its case to be checked.
class CaseTests {
 public:
  CaseTests(const Job& job, const Plans& plans) {
    for (const Target& target : job.fleet.targets) {
      for (const KernelPlan& kernel : plans.at(&target).kernels) {
        const std::string suite = fmt::format("{} on {}", target.name_of(*kernel.kernel), target.label);
        for (const worker::PlannedCase& planned : kernel.cases) {
          Pending& pending = pending_[{kernel.kernel, planned.name}];
          pending.index = tests.size();
          tests.push_back({suite, planned.name, waiting_for(pending.outcome.get_future().share())});
        }
      }
    }
  }

  /// Takes the cases that GoogleTest's filter does not select out of the plans.
  void leave_out(const std::vector<bool>& selected, Plans& plans) const {
    for (auto& [target, plan] : plans) {
      for (KernelPlan& kernel : plan.kernels) {
        for (worker::PlannedCase& planned : std::exchange(kernel.cases, {})) {
          const bool is_selected = selected[pending_.at({kernel.kernel, planned.name}).index];
          (is_selected ? kernel.cases : kernel.left_out).push_back(std::move(planned));
        }
      }
    }
  }

  void finish(const CaseResult& result) {
    pending_.at({result.item.kernel, result.item.name}).outcome.set_value(result.outcome);
  }
  /// After an error, so that no test waits for ever.
  void give_up() { pending_.clear(); }

  std::vector<check::TestCase> tests;

 private:
  struct Pending {
    std::size_t index = 0;
    std::promise<CaseOutcome> outcome;
  };

  static std::function<CaseOutcome()> waiting_for(std::shared_future<CaseOutcome> future) {
    return [future = std::move(future)] {
      try {
        return future.get();
      } catch (const std::future_error&) {
        return check::skipped(SkipCause::kUnable, "the job ended before this case");
      }
    };
  }

  std::map<std::pair<const worker::KernelInfo*, std::string>, Pending> pending_;
};

JobResults check_as_tests(Job& job, Plans plans, const check::TestOptions& options) {
  CaseTests cases(job, plans);
  const bool had_cases = !cases.tests.empty();
  JobResults found;
  std::shared_future<void> finished;
  for (const config::KnownFailure& known : job.request.selection.config.known_failures) {
    cases.tests.push_back({"known failures", known.where, [&] {
                             finished.wait();
                             if (std::ranges::count(found.now_passing, &known) == 0) return CaseOutcome{};
                             return CaseOutcome{Status::kFail, CheckKind::kKnown,
                                                "a known failure now passes", known.reason};
                           }});
  }
  const auto check_selected = [&] {
    try {
      found = check_planned(job, plans, [&](const CaseResult& result) { cases.finish(result); });
    } catch (...) {
      cases.give_up();
      throw;
    }
  };
  check::run_as_tests(cases.tests, options, [&](const std::vector<bool>& selected) {
    cases.leave_out(selected, plans);
    finished = std::async(std::launch::async, check_selected);
  });
  finished.get();
  if (had_cases && total_size(plans) == 0)
    found.untested.selection.push_back("no case matches --gtest_filter " + shell_quote(options.filter));
  return found;
}

}  // namespace

JobResults check_all(Job& job) {
  const Plans plans = job.plan(Purpose::kChecking);
  if (job.request.tests) return check_as_tests(job, plans, *job.request.tests);
  return check_planned(job, plans, [](const CaseResult&) {});
}

void list_tests(Job& job) {
  check::list_as_tests(CaseTests(job, job.plan(Purpose::kChecking)).tests,
                       job.request.tests.value_or(check::TestOptions()));
}

}  // namespace kg::job
