// The check step: every planned case on every target.
#include <algorithm>
#include <future>

#include "job/bound_advice.hpp"
#include "job/coverage.hpp"
#include "job/emulator_replay.hpp"
#include "job/excuses.hpp"
#include "job/failures.hpp"
#include "job/search.hpp"
#include "job/steps.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

/// Called with each result as it comes, from the thread of its target.
using CaseListener = std::function<void(const CaseResult&)>;

/// The name of the test that stands for a kernel's search.
constexpr const char* kSearchTest = "search";

/// Why the kernel was not tested enough, if it was not. A filter or a shard may hold only cases that the
/// kernel refuses, so the cheapest of the others are tried until they settle that. They are not reported.
std::optional<std::string> find_shortfall(TracingChecker& checker, const KernelPlan& kernel,
                                          verdict::KernelCoverage coverage) {
  if (kernel.cases.empty() || !coverage.shortfall()) return std::nullopt;
  std::vector<worker::PlannedCase> others = kernel.left_out;
  std::erase_if(others,
                [](const worker::PlannedCase& other) { return other.excluded || other.has_zero_size; });
  std::ranges::stable_sort(others, {}, &worker::PlannedCase::cost);
  for (const worker::PlannedCase& other : others) {
    coverage.add(facts_of(other, checker.check(*kernel.kernel, other).outcome));
    if (!coverage.shortfall()) return std::nullopt;
  }
  return coverage.shortfall();
}

/// Checks one kernel's fixed cases on one target, and then searches for more.
class KernelCheck {
 public:
  KernelCheck(TracingChecker& checker, const KernelPlan& kernel, Level level, JobResults& found)
      : checker_(checker),
        job_(checker.job()),
        kernel_(kernel),
        level_(level),
        found_(found),
        search_(checker, *kernel.kernel, level, search_budget(job_.request, level)) {}

  void run(const CaseListener& listener, Progress& progress) {
    for (const worker::PlannedCase& planned : kernel_.cases) {
      TracedCase done =
          is_cut_short() ? TracedCase{planned, after_failure()} : checker_.check(*kernel_.kernel, planned);
      listener(record(done));
      if (kernel_.searches) search_.add_fixed(std::move(done));
      progress.step(fmt::format("{} {}", checker_.target().label, kernel_.kernel->op));
    }
    if (kernel_.searches)
      listener({item_named(kSearchTest), level_, is_cut_short() ? after_failure() : search()});
    found_.lines_of_passes[kernel_.kernel] =
        checker_.code().lines_of({points_of_passes_.begin(), points_of_passes_.end()});
    std::optional<std::string> shortfall = find_shortfall(checker_, kernel_, coverage_);
    if (shortfall && kernel_.may_search && !kernel_.searches && !is_cut_short()) {
      // Another shard has the search, which may be all that finds a shape that the kernel takes.
      for (const worker::PlannedCase& planned : kernel_.cases) add_to_search(planned);
      run_search();
      for (const SearchedCase* done : search_.reported())
        coverage_.add(facts_of(done->planned, done->outcome));
      shortfall = coverage_.shortfall();
    }
    if (shortfall)
      found_.untested.kernels.push_back(
          untested_kernel(checker_.target(), *kernel_.kernel, level_, *shortfall));
  }

 private:
  static CaseOutcome after_failure() {
    return check::skipped(SkipCause::kAfterFailure, "an earlier case failed");
  }
  bool is_cut_short() const { return has_failed_ && job_.request.fail_fast; }
  Item item_named(const std::string& name) const { return {&checker_.target(), kernel_.kernel, name}; }

  CaseResult& record(const TracedCase& done, const config::KnownFailure* excuse = nullptr) {
    CaseResult& result =
        found_.cases.emplace_back(job_.judge(item_named(done.planned.name), level_, done.outcome));
    result.cost = done.planned.cost;
    if (done.outcome.status == Status::kPass)
      points_of_passes_.insert(done.traced.points.begin(), done.traced.points.end());
    if (results::is_failure(done.outcome.status))
      result.lines_run = checker_.code().lines_of(done.traced.points);
    if (excuse != nullptr) {
      result.known = excuse;
      result.outcome.status = Status::kKnownFailure;
    }
    coverage_.add(facts_of(done.planned, result.outcome));
    has_failed_ = has_failed_ || results::is_failure(result.outcome.status);
    return result;
  }

  void add_to_search(const worker::PlannedCase& planned) {
    // A known failure may show only in a later step or in another configuration.
    const bool may_be_known = std::ranges::any_of(
        job_.request.selection.config.known_failures,
        [&](const config::KnownFailure& known) { return known.matches(item_named(planned.name).series()); });
    if (may_be_known || search_.is_affordable(planned))
      search_.add_fixed(
          checker_.check(*kernel_.kernel, planned, may_be_known ? check::Steps::kAll : check::Steps::kFirst));
  }

  void run_search() {
    for (const worker::PlannedCase& of_other_shard : kernel_.left_out) add_to_search(of_other_shard);
    explore(search_);
    retune(search_);
    harden(search_);
  }

  /// Records what it finds. Returns its first failure, or else a pass.
  CaseOutcome search() {
    run_search();
    found_.searched_cases += search_.probes();
    if (!search_.suite_error().empty())
      found_.job_caveats.push_back({results::CaveatKind::kNote, search_.suite_error()});
    CaseOutcome summary;
    for (const SearchedCase* done : search_.reported()) {
      CaseResult& result = record(*done, done->known);
      result.is_searched = true;
      if (!results::is_failure(result.outcome.status) || results::is_failure(summary.status)) continue;
      summary = result.outcome;
      summary.title = result.item.name + ": " + summary.title;
    }
    return summary;
  }

  TracingChecker& checker_;
  Job& job_;
  const KernelPlan& kernel_;
  Level level_;
  JobResults& found_;
  SearchState search_;
  verdict::KernelCoverage coverage_;
  std::set<coverage::CodePoint> points_of_passes_;
  bool has_failed_ = false;
};

JobResults check_target(Job& job, Target& target, const TargetPlan& plan, const CaseListener& listener,
                        Progress& progress) {
  JobResults found;
  TracingChecker checker(job, target);
  for (const KernelPlan& kernel : plan.kernels)
    KernelCheck(checker, kernel, plan.level, found).run(listener, progress);
  found.coverage = checker.coverage(plan);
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
        const auto add = [&](const std::string& name) {
          Pending& pending = pending_[{kernel.kernel, name}];
          pending.index = tests.size();
          tests.push_back({suite, name, waiting_for(pending.outcome.get_future().share())});
        };
        for (const worker::PlannedCase& planned : kernel.cases) add(planned.name);
        if (kernel.searches) add(kSearchTest);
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
          kernel.is_filtered = kernel.is_filtered || !is_selected;
        }
        kernel.searches = kernel.searches && selected[pending_.at({kernel.kernel, kSearchTest}).index];
        kernel.may_search = kernel.may_search && (kernel.searches || !kernel.is_filtered);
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
  if (had_cases && total_size(plans) == 0 && found.searched_cases == 0)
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
