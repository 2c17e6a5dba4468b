// What the checks found, kept until the host takes it.
#pragma once

#include <kernelgate/abi.h>

#include <deque>
#include <optional>
#include <string>
#include <string_view>

namespace kg::device {

/// All but the last two are faults of the kernel or its launcher.
enum class FindingKind {
  Race,
  Uninitialised,
  Bounds,
  Alignment,
  Barrier,
  Mask,
  Hang,
  Trap,
  Launch,
  Wait,        ///< Machine code uses what a load has not yet delivered.
  Hazard,      ///< Machine code has too few wait states between two instructions.
  SameValue,   ///< Only a note: unordered stores wrote one same value.
  Unsupported  ///< It gives no verdict.
};

/// The kind that has this name in a kg_finding or a kg_waiver.
std::optional<FindingKind> finding_kind_named(std::string_view name);

struct Finding {
  FindingKind kind;
  std::string title, where, detail;
  std::string callers;  ///< As in kg_finding.
};

class Findings {
 public:
  /// Keeps the first of each kind, place and callers.
  void add(const Finding& finding);
  /// Moves the oldest finding to `to`. Returns false if there is none.
  bool take(kg_finding& to);
  /// Whether none of those that wait is a fault.
  bool are_all_unsupported() const;

 private:
  std::deque<Finding> waiting_;
};

}  // namespace kg::device
