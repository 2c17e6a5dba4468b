// What the steps of one kernel's search share: the cases so far, what they have reached, and the budget.
#pragma once

#include <deque>

#include "job/tracing.hpp"

namespace kg::job {

struct SearchedCase : TracedCase {
  bool is_fixed = false;
  bool is_new = false;  ///< It was the first to reach some code, or to make a comparison come out so.
  const config::KnownFailure* known = nullptr;  ///< The entry that names it, or a case with the same cause.

  bool passed() const { return outcome.status == Status::kPass && !planned.has_zero_size; }
  bool was_refused() const {
    return outcome.status == Status::kUnsupported && outcome.cause == SkipCause::kRefused;
  }
};

class SearchState {
 public:
  /// `budget` is in units of work, which is about the elements of the cases that are run.
  SearchState(TracingChecker& checker, const worker::KernelInfo& kernel, Level level, double budget);

  void add_fixed(TracedCase done);
  /// Runs the first step of a case, and all of them if it proves useful or `is_wanted` and it passes. Null if
  /// the case was tried before, or costs too much.
  const SearchedCase* probe(const worker::PlannedCase& planned, bool is_wanted = false);
  std::vector<worker::PlannedCase> vary(const SearchedCase& parent, worker::VaryRequest request);
  std::uint64_t random_below(std::uint64_t count);

  /// Whether less than this share of the budget is spent, and the kernel is not failing too often to go on.
  bool may_go_on(double share) const { return spent_ < share * budget_ && failures_left_ > 0; }
  bool is_affordable(const worker::PlannedCase& planned) const;

  const std::deque<SearchedCase>& cases() const { return cases_; }
  const coverage::CodeMap& code() const { return checker_.code(); }
  const std::set<coverage::CodePoint>& reached() const { return reached_; }
  bool has_seen(std::uint64_t place, int order) const { return orders_.contains({place, order}); }
  /// The searched cases that are to be reported: the useful ones, and those that failed.
  const std::vector<SearchedCase*>& reported() const { return reported_; }
  std::int64_t probes() const { return probes_; }
  /// The first time that the suite failed on a case of the search, if it did.
  const std::string& suite_error() const { return suite_error_; }

 private:
  /// Returns whether it reached new code.
  bool note_progress(SearchedCase& done);
  /// If an entry of the known failures names the case, that also excuses the searched cases with its cause.
  void note_failure(SearchedCase& failed);
  const config::KnownFailure* excuse_for(const SearchedCase& failed) const;

  TracingChecker& checker_;
  const worker::KernelInfo& kernel_;
  Level level_;
  double budget_, spent_ = 0;
  std::int64_t failures_left_, probes_ = 0;
  std::uint64_t random_key_, random_count_ = 0;
  std::deque<SearchedCase> cases_;
  std::set<std::string> names_;
  std::set<coverage::CodePoint> reached_;
  std::set<std::pair<std::uint64_t, int>> orders_;
  std::vector<SearchedCase*> reported_;
  std::vector<const SearchedCase*> known_failures_;
  std::string suite_error_;
};

/// -1, 0 or 1.
inline int order_of(std::int64_t left, std::int64_t right) {
  return left < right ? -1 : left > right ? 1 : 0;
}

}  // namespace kg::job
