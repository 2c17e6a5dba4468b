// Where the bundled plugins and suites are.
#pragma once

#include <array>
#include <string>

#include "support/files.hpp"

namespace kg::loader {

inline constexpr std::array<const char*, 4> kBackends = {"cuda", "hip", "sim", "cpu"};

inline fs::path bundled_plugin(const std::string& backend) {
  return install_root() / "lib" / ("lib" + backend + "kernels.so");
}

inline fs::path bundled_suites() { return install_root() / "lib" / "libkernelgatesuites.so"; }

}  // namespace kg::loader
