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
  bool guessed = false;               ///< It is for the AMD archs that are tried where nothing names one.
  std::string branch;                 ///< On the simulator: "cuda" or "amd"; empty for portable source.
  std::string tag;                    ///< Tells it from the other plugins of its backend.
  /// The GPU that a branch on the simulator takes itself to be on; empty if its wave width decides.
  std::string simulated_arch;
  bool is_further_arch = false;  ///< Another build of this branch, for an earlier arch, has the same width.
  /// On the simulator: it is the AMD branch, or it has no line that HIP's compiler would leave out.
  bool runs_as_amd_source = false;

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

/// Sets which of a hip target's archs run on the emulator. `absent` must be set; it grows to all the archs if
/// the hip backend itself is not wanted.
void choose_emulated_archs(const Project& project, const BuildRequest& request, PluginTarget& target);

/// Whether --plugin, --device or kernelgate.toml asks for the emulator.
bool names_emulator(const Project& project, const BuildRequest& request);

/// Whether --plugin, or else kernelgate.toml, leaves this backend in.
bool is_wanted(Backend backend, const Project& project, const BuildRequest& request);

}  // namespace kg::compile
