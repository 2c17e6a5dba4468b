#pragma once

#include "gate/policy.hpp"
#include "support/files.hpp"

namespace kg::render {

/// Reads a file or folder of results, and writes into `folder` all that the site shows, for
/// reports/kernelgate_report/data.py: the gate's and the history's documents, every time, and the details of
/// each target's latest night.
void write_report_input(const fs::path& results, const gate::Policy& policy, bool shows_source,
                        const fs::path& folder);

}  // namespace kg::render
