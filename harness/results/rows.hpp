#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kg::results {

/// The `format` column. It changes only if a column changes its meaning.
constexpr int kFormat = 1;

/// The `case` of a row that tells whether a kernel compiles.
constexpr std::string_view kCompileCase = "compile";
/// The `op` of a row that speaks of a whole job.
constexpr std::string_view kEveryOp = "*";

enum class Status { kPass, kFail, kCrash, kHang, kKnownFailure, kUnsupported, kSkipped, kCompiledOnly };

/// "pass", "known_failure" and so on.
std::string_view to_text(Status status);
std::optional<Status> parse_status(std::string_view text);

/// Whether the status makes a run exit 1.
constexpr bool is_failure(Status status) {
  return status == Status::kFail || status == Status::kCrash || status == Status::kHang;
}

/// Why a case, or one of its configurations, did not run.
enum class SkipCause : std::uint8_t {
  kNone,          ///< It ran, or its file does not say.
  kDeclared,      ///< It lies outside the limits that the kernel declares.
  kRefused,       ///< The kernel declined it when it was called.
  kNoEvidence,    ///< It ran, but its error bound would admit an output of all zeros.
  kAfterFailure,  ///< The kernel had already failed.
  kUnable,        ///< kernelgate could not run it: it is too big, or uses what is not simulated or emulated.
  kExempt,        ///< As kUnable, and the project excuses that.
  kUntested,      ///< The row is no case. It records why its job had no verdict.
  kEmulated       ///< The simulator could not run or compile it, and the emulator judged the same source.
};

/// "", "declared", "no_evidence" and so on.
std::string_view to_text(SkipCause cause);
/// Any other text is kNone, since users could have a column of this name for their own notes.
SkipCause parse_skip_cause(std::string_view text);

/// What became of one candidate of the tuner.
enum class TuningStatus { kTimed, kDropped, kFailed, kUnsupported, kUntried };

std::string_view to_text(TuningStatus status);
std::optional<TuningStatus> parse_tuning_status(std::string_view text);

/// The columns that every kind of result file has.
struct Common {
  std::string run;   ///< From new_run_label(); one per fresh process.
  std::string date;  ///< From current_date().
  std::string commit;
  std::string backend;
  std::string device;  ///< The model's name.
  std::string device_id;
  std::string arch;
  std::string op;
  std::string variant;
  std::string case_name;  ///< The column `case`.
  bool fallback = false;
  std::string shard;  ///< "2/4", counted from 1; or empty.

  bool operator==(const Common&) const = default;
};

// A number that is absent or not finite is written as an empty cell.

struct CheckRow {
  Common common;
  std::string level;
  std::optional<std::int64_t> seed;
  Status status = Status::kSkipped;
  std::string reason;
  std::string replay;
  std::string check;  ///< The short name of the check that failed.
  std::optional<double> bound_used;
  std::string driver;
  std::string runtime;
  std::string compiler;
  SkipCause cause = SkipCause::kNone;
  std::string where;  ///< The source line or the tensor at which the check failed.
  std::string plugin_hash;
  std::string caveats;    ///< From caveat_cell().
  bool searched = false;  ///< The search found the case, so another job may not have it.

  bool operator==(const CheckRow&) const = default;
};

struct TimingRow {
  Common common;
  std::string config;
  std::string timer;
  double time_us = 0;  ///< Must be positive and finite.
  std::optional<double> spread_pct;
  std::optional<std::int64_t> samples;
  std::optional<double> bytes;
  std::optional<double> flops;
  std::optional<double> gb_per_s;
  std::optional<double> gflop_per_s;
  std::optional<double> roofline_pct;
  std::optional<double> peak_gb_per_s;
  std::optional<double> peak_gflop_per_s;
  std::string cache;
  std::string driver;
  std::string runtime;
  std::string compiler;
  std::optional<double> clock_mhz;
  std::string plugin_hash;
  std::string note;
  std::optional<double> events_us;  ///< Beside a time by the graph timer, one by the events timer.
  std::string caveats;              ///< From caveat_cell().
  std::optional<double>
      baseline_us;  ///< The time of the op's own reference in the same run, by the same timer.

  bool operator==(const TimingRow&) const = default;
};

struct TuningRow {
  Common common;
  std::string config;
  std::string timer;
  std::optional<double> time_us;
  TuningStatus status = TuningStatus::kUntried;
  std::string reason;
  bool is_default = false;  ///< The column `default`.
  bool chosen = false;
  std::string fingerprint;
  std::string compiler;

  bool operator==(const TuningRow&) const = default;
};

}  // namespace kg::results
