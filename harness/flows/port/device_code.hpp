// Compiles the device code of one source, to learn whether that works and what comes of it.
#pragma once

#include "flows/port/builds.hpp"
#include "inspect/listing.hpp"

namespace kg::flows {

struct DeviceCode {
  bool compiles = false;
  std::string log;
  std::vector<inspect::ListedKernel> kernels;
  std::vector<std::string> refused_flags;  ///< It was compiled without these.
};

/// `own_files` are the source and the project's headers that it may include. A failure is remembered too.
DeviceCode compile_device_code(const compile::Unit& unit, const std::string& arch,
                               const std::vector<fs::path>& own_files, const Memo& memo);

}  // namespace kg::flows
