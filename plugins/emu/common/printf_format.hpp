#pragma once

#include <string>
#include <string_view>

namespace kg::emu {

/// What printf prints for arguments as ROCm's device code packs them: a number takes 8 bytes, and a string
/// takes its characters and a null, padded to a multiple of 8. The text ends where the arguments run out.
std::string format_printf(std::string_view format, std::string_view arguments);

/// The same for a format that is itself packed as a string, in front of its arguments.
std::string format_printf(std::string_view message);

}  // namespace kg::emu
