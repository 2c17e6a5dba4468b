// The report's input for its page on the archs.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "gate/costs.hpp"
#include "support/json.hpp"

namespace kg::render {

/// The latest estimate of each case that was counted.
Json describe_costs(const std::vector<cost::CaseCost>& all, const gate::Policy& policy);

/// What `port` last said of each kernel.
Json describe_kernel_states(const fs::path& results, const gate::Policy& policy);

}  // namespace kg::render
