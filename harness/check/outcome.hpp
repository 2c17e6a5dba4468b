// What became of one case.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "check/bound_survey.hpp"
#include "coverage/trace.hpp"
#include "loader/abi_call.hpp"
#include "results/check_kind.hpp"
#include "results/rows.hpp"

namespace kg::check {

using results::CheckKind;
using results::SkipCause;
using results::Status;

struct CaseOutcome {
  Status status = Status::kPass;
  CheckKind check = CheckKind::kNone;  ///< The one that failed.
  std::string title;                   ///< "write out of bounds"; or why the case did not run.
  std::string detail;                  ///< Lines that say where and what.
  std::string where;       ///< A source line or a tensor. Failures of one check and place have one cause.
  std::string config;      ///< The configuration that failed, unless that is the default.
  double bound_used = -1;  ///< The largest share of its bound that an element used; -1 if none had one.
  bool evidence = false;   ///< An output of all zeros would have failed.
  bool device_lost = false;
  std::vector<std::string> finding_places;  ///< Of each finding in `detail`; see `is_same_place`.
  /// The kernel's waivers that excused a finding in this case, by their index, in ascending order.
  std::vector<std::uint32_t> used_waivers;
  /// Why the case did not run. On a pass, why one of its configurations did not, as `title` tells.
  SkipCause cause = SkipCause::kNone;
  std::string device_check;  ///< The name of a check of the kind kOfDevice.
  /// The launch failed because the device has too few registers or too little shared memory for the block.
  bool out_of_resources = false;
  bool has_ordinary_values = false;
  Miss miss;  ///< Of a result that is outside its bound.
  /// Of a pass under a loosened bound: the least relative error that would have failed, and the narrowest
  /// type.
  double least_error_caught = 0;
  std::string narrowest_dtype;
  std::vector<std::string> notes;   ///< What the device saw and does not hold against the kernel.
  std::uint64_t result_digest = 0;  ///< Of a pass on a simulated device whose every element was verified.
  coverage::CodeTrace trace;        ///< Only if it was asked for.

  std::string check_name() const {
    return check == CheckKind::kOfDevice ? device_check : std::string(to_text(check));
  }
  std::string reason() const { return detail.empty() ? title : title + ": " + detail; }
};

/// A place is a finding's kind, title, line and callers. A race may know only the inner callers of its store.
inline bool is_same_place(std::string_view one, std::string_view other) {
  return one.starts_with(other) || other.starts_with(one);
}

/// Whether the harness saw a wrong result, as opposed to the device finding its cause.
inline bool is_wrong_result(const CaseOutcome& outcome) {
  return outcome.check == CheckKind::kBound || outcome.check == CheckKind::kExact ||
         outcome.check == CheckKind::kUnwritten;
}

/// Ends a case early with its outcome.
struct Stop : std::exception {
  explicit Stop(CaseOutcome end) : outcome(std::move(end)) {}
  const char* what() const noexcept override { return outcome.title.c_str(); }
  CaseOutcome outcome;
};

inline Stop fault(CheckKind check, std::string title, std::string detail, std::string where = "") {
  return Stop({Status::kFail, check, std::move(title), std::move(detail), std::move(where)});
}

inline CaseOutcome skipped(SkipCause cause, std::string reason) {
  return {.status = Status::kSkipped, .title = std::move(reason), .cause = cause};
}

inline CaseOutcome unsupported(SkipCause cause, std::string reason) {
  return {.status = Status::kUnsupported, .title = std::move(reason), .cause = cause};
}

/// kernelgate or the device cannot run the case, through no fault of the kernel.
inline Stop not_run(Status status, std::string reason) {
  return Stop({.status = status, .title = std::move(reason), .cause = SkipCause::kUnable});
}

/// The kernel answered KG_UNSUPPORTED, as opposed to a service of the device.
struct Refusal : loader::CallError {
  explicit Refusal(const std::string& reason) : CallError(KG_UNSUPPORTED, reason) {}
};

/// The outcome that the exception now being handled stands for: a Stop, or a plugin's error. Any other
/// exception goes on.
CaseOutcome outcome_of_exception();

}  // namespace kg::check
