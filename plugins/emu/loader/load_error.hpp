#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kg::amdhsa {

/// Why code cannot be loaded. The message calls the code "it", so that it can follow words such as "cannot
/// load kernels.hsaco: ".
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

/// `targets` lists the archs for which there is code.
inline LoadError no_code_for(std::string_view arch, const std::string& targets) {
  const std::string name(arch);
  return {LoadError::Cause::NoCodeForArch,
          "it has no code for " + name +
              (targets.empty() ? " or any other AMD arch" : ", only for " + targets) +
              "; build it with --offload-arch=" + name};
}

}  // namespace kg::amdhsa
