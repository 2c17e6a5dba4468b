// Which code runs on which arch.
#pragma once

#include <string>

#include "binary/elf.hpp"
#include "emu/amdgcn/arch.hpp"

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

}  // namespace kg::amdhsa
