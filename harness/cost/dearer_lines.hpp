// Which source lines explain that a case costs more than it did.
#pragma once

#include "cost/counts.hpp"

namespace kg::cost {

struct DearerLine {
  std::string where, called_at;
  std::string what;  ///< "moves 16 times the bytes that it needs, up from 1"
  double added_cycles = 0;

  /// "kernel.cu:41 moves ..."
  std::string sentence() const;
};

/// The few lines of `after` that added most, the dearest first.
std::vector<DearerLine> dearer_lines(const CaseCost& before, const CaseCost& after);

/// Whether the counts grew by so much waste that it is worth telling, even if something else limits the
/// kernel.
bool has_new_waste(const CaseCost& before, const CaseCost& after);

}  // namespace kg::cost
