// The names of emulated devices, and where the emulator is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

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

/// What is emulated when nothing names an arch: one of each wave width.
inline std::vector<std::string> default_emulated_archs() { return {"gfx942", "gfx1100"}; }

/// Which archs a command emulates without being asked to.
enum class EmulationDefault { kAlways, kWithoutCard, kNever };

/// A build without LLVM lacks this file.
inline fs::path emulator_library() { return install_root() / "lib" / "libemukernels.so"; }

/// The folder of the libraries that have the names of HIP's runtime, and lead to the emulator.
inline fs::path emulator_stand_ins() { return install_root() / "lib" / "emu"; }

}  // namespace kg
