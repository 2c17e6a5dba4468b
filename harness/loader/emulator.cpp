#include "loader/emulator.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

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
    if (!stand_in.filename().string().starts_with("libamdhip64.so")) continue;
    if (dlopen(stand_in.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr)
      throw Unusable(explain_load_error(stand_in, dlerror()));
  }
  return emulator;
}

bool is_emulator_loaded() {
  return dlopen(emulator_library().filename().c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr ||
         dlopen(emulator_library().c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

}  // namespace kg::loader
