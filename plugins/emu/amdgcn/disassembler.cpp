#include "emu/amdgcn/disassembler.hpp"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <cstring>

#include "device/text.hpp"

namespace kg::amdgcn {
namespace {

void* create_context(const Arch& arch, unsigned wave_size) {
  [[maybe_unused]] static const bool initialised = [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    return true;
  }();
  // With real-true16, the halves of a register are printed as v1.l and v1.h.
  const char* features = arch.is_cdna()    ? ""
                         : wave_size == 32 ? "+real-true16,+wavefrontsize32"
                                           : "+real-true16,+wavefrontsize64";
  return LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", std::string(arch.name).c_str(), features, nullptr,
                                     0, nullptr, nullptr);
}

/// LLVM 22 misprints two forms with DPP. `last_word` is the one that holds the DPP pattern.
std::string mended(std::string text, std::uint32_t last_word) {
  const auto replace = [&](std::string_view wrong, const std::string& right) {
    if (const std::size_t at = text.find(wrong); at != std::string::npos)
      text.replace(at, wrong.size(), right);
  };
  if (text.find("_dpp") == std::string::npos) return text;
  replace(", vcc_lo|", "|, vcc_lo");
  replace(", vcc|", "|, vcc");
  if (const std::uint32_t lanes = last_word >> 8 & 0x1FF; lanes <= 0xFF) {
    replace("/* Invalid dpp_ctrl value */",
            device::text("quad_perm:[%u,%u,%u,%u]", lanes & 3, lanes >> 2 & 3, lanes >> 4 & 3, lanes >> 6));
  }
  return text;
}

}  // namespace

Disassembler::Disassembler(const Arch& arch, unsigned wave_size)
    : context_(create_context(arch, wave_size), LLVMDisasmDispose) {}

Disassembler::Line Disassembler::line_at(const void* code, std::size_t bytes_left) const {
  char text[512] = {};
  // LLVM 22 crashes on an instruction whose literal is cut off, so it is given more than the longest needs.
  std::uint8_t bytes[32] = {};
  std::memcpy(bytes, code, std::min(bytes_left, sizeof bytes));
  const std::size_t size = LLVMDisasmInstruction(context_.get(), bytes, sizeof bytes, 0, text, sizeof text);
  if (size > bytes_left) return {"", 0};
  std::uint32_t last_word = 0;
  if (size >= sizeof last_word) std::memcpy(&last_word, bytes + size - sizeof last_word, sizeof last_word);
  return {mended(text + std::strspn(text, " \t"), last_word), static_cast<std::uint32_t>(size)};
}

}  // namespace kg::amdgcn
