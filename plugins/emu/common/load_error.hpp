#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kg::emu {

/// Why code cannot be loaded. The message calls the code "it", so that it can follow words such as "cannot
/// load kernels.hsaco: ".
class LoadError : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    Damaged,
    NoCodeForArch,
    Unsupported  ///< A GPU may run it, but the emulator cannot.
  };

  LoadError(Cause cause, const std::string& message) : std::runtime_error(message), cause(cause) {}

  Cause cause;
};

}  // namespace kg::emu
