// Which code runs on which arch.
#pragma once

#include <string>

#include "binary/elf.hpp"
#include "emu/amdgcn/arch.hpp"
#include "emu/common/load_error.hpp"

namespace kg::amdhsa {

/// How well code suits an arch, from worst to best.
enum class Fit : std::uint8_t {
  None,
  NeedsXnack,  ///< A card runs it only with HSA_XNACK=1, which changes nothing that is emulated.
  Generic,     ///< It was built for a family of archs, such as gfx11-generic.
  Exact
};

/// `target` is an arch with its features, such as "gfx90a:sramecc+:xnack-".
Fit fit_of(std::string_view target, const amdgcn::Arch& arch);

/// The same from a code object's header, which is what a card's loader goes by.
std::string target_of(const Elf64_Ehdr& header);

/// `targets` lists the archs for which there is code.
inline emu::LoadError no_code_for(std::string_view arch, const std::string& targets) {
  const std::string name(arch);
  return {emu::LoadError::Cause::NoCodeForArch,
          "it has no code for " + name +
              (targets.empty() ? " or any other AMD arch" : ", only for " + targets) +
              "; build it with --offload-arch=" + name};
}

}  // namespace kg::amdhsa
