#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gate/costs.hpp"
#include "gate/rule.hpp"
#include "results/catalog.hpp"
#include "results/rows.hpp"
#include "support/error.hpp"
#include "verdict/caveats.hpp"

namespace kg::gate {

using results::Id;

/// A timed series, or a checked one whose coverage was lost.
struct CaseComparison {
  Id series = 0;
  Judgement judgement;  ///< Its figures hold only where both sides have runs.
  int base_runs = 0;
  int head_runs = 0;
  double base_us = 0;
  double head_us = 0;
  double floor = 0;
  std::string reason;  ///< Why it is missing or inconclusive, or how it was decided.
  std::vector<results::SetupDifference> differs;
  std::string accepted;     ///< The reason from the file of accepted changes.
  bool is_finding = false;  ///< It is among the new findings, and is shown and counted only there.

  CaseVerdict verdict() const { return judgement.verdict; }
  bool compared() const { return base_runs > 0 && head_runs > 0; }
  bool fails() const { return verdict() <= CaseVerdict::kMissing && accepted.empty(); }
};

/// A failed check, on either side.
struct Finding {
  enum class State { kNew, kExisting, kFixed };

  Id series = 0;
  State state = State::kNew;
  results::Status status = results::Status::kFail;  ///< The head's, or for a fixed one the base's.
  Id detail = 0;
  bool fails = false;
};

struct RequiredArch {
  enum class State { kOk, kAbsent, kStale };

  std::string arch;
  State state = State::kOk;
  std::optional<std::int64_t> seconds;  ///< Of its newest run.
};

/// A target's run that was split into `count` shards.
struct ShardSet {
  Id target = 0;
  int count = 0;
  int missing_count = 0;
  std::vector<int> missing;  ///< The first thousand.
};

/// Something to say at a line of the head's source.
struct Annotation {
  std::string file;  ///< From the top of the repository.
  int line = 0;
  std::string rule, message;
  bool is_error = false;

  auto operator<=>(const Annotation&) const = default;
};

/// A __global__ function or a Triton kernel of a pull request's head.
struct KernelVerdict {
  enum class State : std::uint8_t { kAgrees, kDiffers, kBlocked, kChangedAndUnrun, kExempt, kUnchanged };

  std::string kernel, file;
  int line = 0;
  State state = State::kUnchanged;
  std::string reason;
};

/// All that a comparison found.
struct Comparison {
  std::shared_ptr<const results::Catalog> catalog;
  std::vector<CaseComparison> cases;  ///< Worst first.
  std::vector<Finding> findings;      ///< New ones first.
  CostComparison costs;
  std::vector<KernelVerdict> kernels;  ///< Only `pr` has these two.
  std::vector<Annotation> annotations;
  std::vector<RequiredArch> archs;
  std::vector<ShardSet> shards;
  std::int64_t checks_passed = 0;    ///< Series that pass on the head.
  std::int64_t checks_compared = 0;  ///< Those of them that the base has too.
  /// Things outside the results that fail the comparison, or keep it from passing, each as a sentence.
  std::vector<std::string> errors;
  std::vector<std::string> inconclusive_reasons;
  std::vector<std::string> to_approve;  ///< A pull request's changes to what it is judged by.
  std::vector<verdict::SharedCaveat> caveats;
  std::vector<std::string> notes;

  Exit exit() const;
  std::string_view verdict() const;  ///< "pass", "fail" or "inconclusive".
  std::int64_t count(CaseVerdict verdict) const;
  /// The runs on each side that would settle every inconclusive case; 0 if there is none.
  int runs_needed() const;
  /// Each absent or stale arch, missing shard and error, as a sentence.
  std::vector<std::string> failure_reasons() const;
  /// "1 slower, 39 same."
  std::string tally() const;
  /// The tally, and then the doubts.
  std::string summary() const;
};

/// What to report of a comparison that ended early, with a failure or with no verdict.
Comparison stopped_by(const Error& error);

std::string_view to_text(CaseVerdict verdict);
std::string_view to_text(Finding::State state);
std::string_view to_text(KernelVerdict::State state);
std::string_view to_text(RequiredArch::State state);

}  // namespace kg::gate
