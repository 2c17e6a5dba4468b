// The files cost-*.csv, with a row for each case, and beside each a lines-*.csv.
#pragma once

#include "cost/counts.hpp"
#include "support/files.hpp"

namespace kg::cost {

/// Writes two new files for each arch, and returns them.
std::vector<fs::path> publish_costs(const fs::path& out, const std::vector<CaseCost>& costs);

/// The rows of one cost file or of all those under a folder, oldest first. Any other file has none.
std::vector<CaseCost> read_costs(const fs::path& path);

/// Reads the file of lines that lies beside a row's own. There are none if that is gone.
std::vector<CountedLine> lines_of(const CaseCost& cost);

}  // namespace kg::cost
