#pragma once

#include <string>
#include <vector>

#include "compile/project.hpp"

namespace kg::compile {

/// One plugin to be built.
struct PluginTarget {
  std::optional<Backend> backend;  ///< None for a library of suites.
  translate::Vendor vendor = translate::Vendor::kNone;
  std::vector<std::string> archs;
  std::vector<std::string> absent;    ///< Those of the archs that no device of this machine has.
  std::vector<std::string> emulated;  ///< Those to run on the emulator, if it has them.
  bool declared = false;              ///< Named by the user, so it must build.
  bool guessed = false;               ///< It is for the archs that are tried where nothing names one.
  std::string branch;                 ///< On the simulator: "cuda" or "amd"; empty for portable source.
  std::string tag;                    ///< Tells it from the other plugins of its backend.
  /// The GPU that a branch on the simulator takes itself to be on; empty if its wave width decides.
  std::string simulated_arch;
  bool is_further_arch = false;  ///< Another build of this branch, for an earlier arch, has the same width.
  /// On the simulator: the backends whose own compilers see the same lines of source.
  std::vector<Backend> same_source_as;

  bool simulated() const { return backend == Backend::kSim; }
  /// Empty for a library of suites.
  std::string backend_name() const { return backend ? to_text(*backend) : ""; }
  /// "sim (AMD branch)"
  std::string title() const;
  /// What follows the first `@` in its variants' names: "cuda", "sm_90@cuda", or nothing.
  std::string variant_suffix() const;
};

/// Options first, then kernelgate.toml, then the environment, then the devices that are present.
std::vector<PluginTarget> choose_targets(const Project& project, const BuildRequest& request);

}  // namespace kg::compile
