// Where a pass on the emulator makes up for a row that the head no longer has.
#pragma once

#include <set>
#include <tuple>

#include "results/result_set.hpp"

namespace kg::gate {

/// It refers to the head, which must outlive it.
class EmulatedPasses {
 public:
  explicit EmulatedPasses(const results::ResultSet& head);

  /// Whether the base's row `before` has lost nothing, although the head's row `after` is null or did not
  /// run. That holds for a kernel that was only compiled and now passes on the emulator of that arch, and for
  /// a case that the simulator has left to the emulator. It never holds for a row of a real device.
  bool covers(const results::Check& before, const results::Check* after) const;

 private:
  using Names = std::tuple<std::string_view, std::string_view, std::string_view>;

  const results::Catalog& catalog_;
  std::set<Names> kernels_;  ///< The arch, op and variant of each pass.
  std::set<Names> cases_;    ///< Its op, variant and case.
  std::set<Names> unbuilt_;  ///< The arch, op and variant of what the simulator could not compile.
};

}  // namespace kg::gate
