// The names of emulated devices, and where the emulator is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/backend.hpp"
#include "support/files.hpp"

namespace kg {

inline constexpr std::string_view kEmulatedPrefix = "emu-";

/// Whether this is a name such as "emu-gfx942", or a pattern on such names.
constexpr bool is_emulated_name(std::string_view name) { return name.starts_with(kEmulatedPrefix); }

/// "gfx942" for "emu-gfx942". Any other name stays as it is.
constexpr std::string_view plain_arch(std::string_view name) {
  return is_emulated_name(name) ? name.substr(kEmulatedPrefix.size()) : name;
}

/// "emu-gfx942" for "gfx942".
inline std::string emulated_name(std::string_view arch) { return std::string(kEmulatedPrefix).append(arch); }

/// kCuda for "sm_90" and "emu-sm_90", and kHip for AMD's archs.
constexpr Backend backend_of_arch(std::string_view arch) {
  return plain_arch(arch).starts_with("sm_") ? Backend::kCuda : Backend::kHip;
}

/// What is emulated when nothing names an arch. For AMD that is one of each wave width.
std::vector<std::string> default_emulated_archs(Backend backend);

/// Whether a device can run what was built for an arch. NVIDIA code carries PTX, which later GPUs take too.
bool code_runs_on(const std::string& built, const std::string& device);

/// The arch of the oldest emulated device for such code: "sm_90" for "sm_86". With none, `built` itself.
std::string arch_that_emulates(const std::string& built);

/// "sm_90" for "sm_90a", whose code is for that one GPU.
std::string arch_of_device_for(std::string built);

/// Which archs a command emulates without being asked to.
enum class EmulationDefault { kAlways, kWithoutCard, kNever };

/// A build without LLVM lacks this file.
inline fs::path emulator_library() { return install_root() / "lib" / "libemukernels.so"; }

/// The folder of the libraries that have the names of the vendors' runtimes, and lead to the emulator.
inline fs::path emulator_stand_ins() { return install_root() / "lib" / "emu"; }

/// A cuda plugin has NVIDIA's runtime inside it, so kernelgate links each a second time for the emulator.
/// This is where it puts that library.
inline fs::path emulator_twin(const fs::path& plugin) {
  return plugin.parent_path() / "emu" / plugin.filename();
}

}  // namespace kg
