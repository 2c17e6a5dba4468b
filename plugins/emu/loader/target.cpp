// The numbers are those of "ELF Code Object" in LLVM's User Guide for AMDGPU Backend.
#include "emu/loader/target.hpp"

#include "device/text.hpp"

namespace kg::amdhsa {
namespace {

struct Family {
  std::string_view name;
  unsigned elf_machine;
  amdgcn::Generation first, last;
};

/// gfx90a belongs to no family.
constexpr Family kFamilies[] = {
    {"gfx9-4-generic", 0x5f, amdgcn::Generation::Cdna3, amdgcn::Generation::Cdna4},
    {"gfx11-generic", 0x54, amdgcn::Generation::Rdna3, amdgcn::Generation::Rdna3},
    {"gfx12-generic", 0x59, amdgcn::Generation::Rdna4, amdgcn::Generation::Rdna4},
};

std::string processor_named(unsigned elf_machine) {
  for (const amdgcn::Arch& arch : amdgcn::kArchs) {
    if (arch.elf_machine == elf_machine) return std::string(arch.name);
  }
  for (const Family& family : kFamilies) {
    if (family.elf_machine == elf_machine) return std::string(family.name);
  }
  return device::text("AMD's processor number %#x", elf_machine);
}

/// A feature has two bits: unsupported, any, off or on.
std::string feature_text(const char* name, unsigned bits) {
  return (bits & 2) == 0 ? "" : device::text(":%s%c", name, (bits & 1) != 0 ? '+' : '-');
}

}  // namespace

Fit fit_of(std::string_view target, const amdgcn::Arch& arch) {
  const std::string_view processor = target.substr(0, target.find(':'));
  Fit fit = processor == arch.name ? Fit::Exact : Fit::None;
  for (const Family& family : kFamilies) {
    if (processor == family.name && arch.generation >= family.first && arch.generation <= family.last)
      fit = Fit::Generic;
  }
  // The emulated Instinct cards have ECC, with which a 16-bit load clears the other half of its register.
  if (fit == Fit::None || target.find(":sramecc-") != std::string_view::npos) return Fit::None;
  return target.find(":xnack+") != std::string_view::npos ? Fit::NeedsXnack : fit;
}

std::string target_of(const Elf64_Ehdr& header) {
  return processor_named(header.e_flags & 0xff) + feature_text("sramecc", header.e_flags >> 10) +
         feature_text("xnack", header.e_flags >> 8);
}

}  // namespace kg::amdhsa
