// Coverage as an lcov tracefile, which genhtml, editors and coverage services read.
#pragma once

#include <string_view>

#include "coverage/source_coverage.hpp"
#include "support/files.hpp"

namespace kg::coverage {

/// Where a job's coverage lies in its folder of results.
fs::path coverage_file(const fs::path& results, std::string_view run);

/// A count is 1 for what ran, however often it did.
std::string to_lcov(const SourceCoverage& coverage);

/// Throws kg::Error, which names the line.
SourceCoverage read_lcov(const fs::path& file);

}  // namespace kg::coverage
