// Where the kernels of a Python file run: on the cards that are here, and otherwise on the emulator.
#pragma once

#include "compile/project.hpp"

namespace kg::compile {

struct PythonTarget {
  Backend backend;            ///< cuda, hip or cpu.
  std::string emulated_arch;  ///< Empty for real devices.
};

/// Options first, then kernelgate.toml, then the devices that are present.
std::vector<PythonTarget> choose_python_targets(const config::Config& config, const BuildRequest& request);

}  // namespace kg::compile
