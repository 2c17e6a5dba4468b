// The source coverage that the report shows.
#pragma once

#include "render/report_nights.hpp"
#include "support/json.hpp"

namespace kg::render {

/// Adds up the coverage of the latest checks, with an entry for each file. With `shows_source`, an entry has
/// the file's lines if the file is here, and is the one that was checked.
Json describe_coverage(const ReportNights& nights, bool shows_source);

}  // namespace kg::render
