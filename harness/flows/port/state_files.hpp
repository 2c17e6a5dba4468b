// The files port-*.csv, with a row for each kernel.
#pragma once

#include "flows/port/port.hpp"

namespace kg::flows {

/// Writes a new file for each arch, and returns them.
std::vector<fs::path> publish_states(const fs::path& out, const PortResults& port);

/// A row of such a file.
struct KernelStateRow {
  std::string arch, kernel, file;
  std::int64_t line = 0;
  std::string state, reason, flags;
};

/// For each arch, the rows of its newest commit under a folder. Shards and repeated runs give each kernel
/// once.
std::vector<KernelStateRow> read_latest_states(const fs::path& folder);

}  // namespace kg::flows
