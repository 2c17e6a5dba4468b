// Which archs the vendors' own compilers build for, and which of those run on the emulator.
#pragma once

#include "compile/archs.hpp"
#include "compile/targets.hpp"

namespace kg::compile {

void add_gpu_targets(const Project& project, const BuildRequest& request, std::vector<PluginTarget>& targets);

constexpr Backend backend_of(translate::Vendor vendor) {
  return vendor == translate::Vendor::kAmd ? Backend::kHip : Backend::kCuda;
}

/// Those of --plugin, or else of kernelgate.toml.
const std::vector<Backend>& named_backends(const config::Config& config, const BuildRequest& request);

/// Those of --arch, or else of kernelgate.toml.
Archs declared_archs(const config::Config& config, const BuildRequest& request);

/// Sets which of a GPU target's archs run on the emulator. `absent` must be set; it grows to all the archs if
/// the target's own backend is not wanted.
void choose_emulated_archs(const Project& project, const BuildRequest& request, PluginTarget& target);

/// Whether --plugin, --device or kernelgate.toml asks for the emulator.
bool names_emulator(const Project& project, const BuildRequest& request);

bool names_only_emulated_devices(const BuildRequest& request);

/// Whether --plugin, or else kernelgate.toml, leaves this backend in.
bool is_wanted(Backend backend, const Project& project, const BuildRequest& request);

}  // namespace kg::compile
