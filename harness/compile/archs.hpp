#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/backend.hpp"
#include "support/files.hpp"

namespace kg::compile {

/// Names such as sm_90 and gfx942, each once.
struct Archs {
  std::vector<std::string> cuda, hip;

  /// Takes a list as any of the usual tools writes it: "8.0;9.0+PTX", "90-real", "gfx942:sramecc+:xnack-".
  /// Code built without AMD's feature suffixes runs under either setting, so they are dropped, as is gfx000,
  /// which stands for the CPU. `from` is for the error that anything else gets.
  void add(std::string_view list, std::string_view from);
  const std::vector<std::string>& of(Backend backend) const { return backend == Backend::kCuda ? cuda : hip; }
  bool empty() const { return cuda.empty() && hip.empty(); }
};

/// For each vendor, the first of the usual variables that is set.
Archs archs_from_environment();

/// Those of the GPUs in this machine. `rocm_path` is the value of --rocm-path, and may be empty.
Archs archs_of_devices(const std::string& rocm_path);

/// The archs that ROCm takes the GPUs in the driver's folder of nodes for.
Archs archs_from_amd_driver(const fs::path& nodes);

}  // namespace kg::compile
