// Any bytes are either refused with a LoadError, or give a code object that answers every question.

#include "../emu/loader/exercise.hpp"
#include "emu/common/printf_format.hpp"
#include "emu/loader/fat_binary.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view bytes(data, size);
  // A kernel chooses what it gives to printf.
  kg::emu::format_printf(bytes.substr(0, 256));
  for (const kg::amdgcn::Arch& arch : kg::amdgcn::kArchs) {
    try {
      exercise(*kg::amdhsa::load_code(bytes, arch));
      break;
    } catch (const kg::amdhsa::LoadError& error) {
      if (error.cause != kg::amdhsa::LoadError::Cause::NoCodeForArch) break;
    }
  }
  return 0;
}
