// What a job has found. Each step returns these as plain data, and the steps' results add up.
#pragma once

#include <set>

#include "coverage/source_coverage.hpp"
#include "job/fleet.hpp"

namespace kg::job {

using check::CaseOutcome;
using check::CheckKind;
using check::SkipCause;
using check::Status;

/// One case of one kernel on one target.
struct Item {
  Target* target;
  const worker::KernelInfo* kernel;
  std::string name;

  /// Names it in the journal.
  std::string key() const;
  results::Series series() const;
};

struct CaseResult {
  Item item;
  Level level = Level::kQuick;
  CaseOutcome outcome;
  double cost = 0;
  const config::KnownFailure* known = nullptr;  ///< The entry that excuses it.
  std::optional<results::Caveat> exemption;
  bool left_to_emulator = false;                   ///< The simulator could not run it, and the emulator did.
  bool is_searched = false;                        ///< The search found it.
  std::map<std::string, std::set<int>> lines_run;  ///< By file. Only a failure has them.

  SkipCause cause() const {
    return left_to_emulator ? SkipCause::kEmulated : exemption ? SkipCause::kExempt : outcome.cause;
  }
};

/// Failures with one cause.
struct Failure {
  CaseResult first;
  std::vector<std::string> cases;
  std::string smallest;  ///< The simplest case known to fail in this way,
  std::string replay;    ///< and the command that runs it.
};

struct TunedCase {
  Item item;
  std::vector<results::TuningRow> rows;
  bool stored = false;                 ///< Found in the store, and not searched again.
  double search_ms = 0, check_ms = 0;  ///< Spent on timing candidates, and on checking the winner.
};

struct TimedCase {
  Item item;
  std::vector<results::TimingRow> rows;  ///< One for each run.
  double sampling_ms = 0, total_ms = 0;  ///< Summed over the runs; as in measure::Timing.
  bool beats_roofline = false;           ///< In any run.

  /// The median over its runs.
  double typical_us() const;
  /// The median over its runs of the baseline's time over its own, if that was timed.
  std::optional<double> speed_up() const;
};

/// A kernel that was not tested enough on one target. The item names no case.
struct UntestedKernel {
  Item item;
  Level level = Level::kQuick;
  std::string text;
};

/// The reasons why a job has no verdict. The result files record the first two lists, so that the gate says
/// the same.
struct Untested {
  std::vector<std::string> of_job;
  std::vector<UntestedKernel> kernels;
  std::vector<std::string> cases;      ///< Another job's device may yet run them.
  std::vector<std::string> selection;  ///< The command line selected too little.

  /// Each reason once.
  std::vector<std::string> all() const;
};

struct JobResults {
  std::vector<CaseResult> cases;  ///< Those checked, and those that were to be tuned or timed and were not.
  std::vector<Failure> failures;
  std::vector<TunedCase> tuned;
  std::vector<TimedCase> timed;
  std::vector<cost::CaseCost> counted;
  bool was_to_time = false;
  coverage::SourceCoverage coverage;  ///< On the simulator and the emulator.
  /// For each kernel, the lines that ran in the cases that passed, by file.
  std::map<const worker::KernelInfo*, std::map<std::string, std::set<int>>> lines_of_passes;
  std::int64_t searched_cases = 0;  ///< How many the search tried. Few of them are in `cases`.

  Untested untested;
  std::set<std::string> matched_filters, matched_variants;
  std::vector<const config::KnownFailure*> now_passing;
  std::set<const cases::Leeway*> unused_waivers;
  std::vector<results::Caveat> job_caveats;  ///< Those that belong to no kernel.
  std::vector<fs::path> files;               ///< Those written.

  void add(JobResults more);
  /// Adds lines to what one of its failures says, and to that case's row.
  void add_to_detail(Failure& failure, const std::string& lines);
};

}  // namespace kg::job
