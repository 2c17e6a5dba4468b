#include "loader/emulator.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "binary/elf.hpp"
#include "loader/load_error.hpp"
#include "support/emulation.hpp"

namespace kg::loader {

Plugin load_emulator() {
  if (!fs::is_directory(emulator_stand_ins()) || !fs::exists(emulator_library())) {
    throw Unusable(fmt::format("no emulator: this kernelgate was built without {}, which needs LLVM",
                               emulator_library().filename().string()));
  }
  Plugin emulator = load_plugin(emulator_library());
  // The dynamic linker takes a library that is already loaded for any other of the same soname.
  for (const fs::path& stand_in : fs::directory_iterator(emulator_stand_ins())) {
    const std::string name = stand_in.filename();
    if (!name.starts_with("libamdhip64.so") && !name.starts_with("libcudart.so") &&
        !name.starts_with("libcuda.so"))
      continue;
    if (dlopen(stand_in.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr)
      throw Unusable(explain_load_error(stand_in, dlerror()));
  }
  return emulator;
}

bool is_emulator_loaded() {
  return dlopen(emulator_library().filename().c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr ||
         dlopen(emulator_library().c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

void require_shared_runtime(const fs::path& plugin) {
  const std::string bytes = read_file(plugin);
  const binary::ElfFile elf(bytes);
  const auto is_imported = [](const binary::ElfFile::Symbol& symbol) {
    return symbol.name.starts_with("__cudaRegisterFatBinary") && symbol.entry.st_shndx == SHN_UNDEF;
  };
  if (elf.find(".nvFatBinSegment") == nullptr || std::ranges::any_of(elf.symbols(".dynsym"), is_imported))
    return;
  throw Unusable("the emulator cannot replace a CUDA runtime that is linked statically; " +
                 (fs::exists(emulator_twin(plugin)) ? "give --plugin " + emulator_twin(plugin).string()
                                                    : "link it with nvcc -cudart shared"));
}

}  // namespace kg::loader
