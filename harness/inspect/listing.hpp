// What the text of AMD's assembly, or of PTX, shows about each kernel in it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kg::inspect {

struct ListedKernel {
  std::string symbol;
  std::int64_t spills = 0;  ///< AMD's spilled VGPRs. PTX does not tell.
  bool stores = false;      ///< To memory outside the block, or it calls a function that may.
  bool uses_matrix_cores = false;
  /// It can reach a trap or a failed assertion, and no path that stores anything gets to its end.
  bool only_traps = false;
};

std::vector<ListedKernel> kernels_in_listing(std::string_view text);

}  // namespace kg::inspect
