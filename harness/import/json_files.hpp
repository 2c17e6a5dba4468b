#pragma once

#include "import/measurement.hpp"
#include "results/records.hpp"

namespace kg::import {

/// Google Benchmark's JSON or nvbench's, whichever it is.
Contents read_json(const results::Source& source);

}  // namespace kg::import
