#pragma once

#include <kernelgate/sim/abi.h>

namespace kg::sim {

/// Sets the entries that kernels call.
void add_device_calls(kg_sim_api& api);

}  // namespace kg::sim
