// The result files' rows for a run of `exec`.
#pragma once

#include "flows/exec/exec.hpp"
#include "worker/protocol.hpp"

namespace kg::flows {

std::vector<results::CheckRow> exec_rows(const ExecRequest& request, const worker::DeviceInfo& device,
                                         const ExecResults& found);

}  // namespace kg::flows
