// A job's counts, for the terminal and as JSON.
#pragma once

#include "cost/counts.hpp"
#include "support/json.hpp"

namespace kg::render {

/// Empty if nothing was counted.
std::string cost_table(const std::vector<cost::CaseCost>& costs);

Json cost_json(const cost::CaseCost& cost);

}  // namespace kg::render
