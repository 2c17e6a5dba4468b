#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kg::amdhsa {

/// Why code cannot be loaded. The message is a whole clause that names the cause.
class LoadError : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    Damaged,        ///< HIP's hipErrorInvalidImage.
    NoCodeForArch,  ///< HIP's hipErrorNoBinaryForGpu.
    Unsupported     ///< A GPU may run it, but the emulator cannot.
  };

  LoadError(Cause cause, const std::string& message) : std::runtime_error(message), cause(cause) {}

  Cause cause;
};

}  // namespace kg::amdhsa
