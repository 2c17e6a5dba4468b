#include "emu/amdgcn/disassembler.hpp"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include <cstring>
#include <map>

#include "device/text.hpp"

namespace kg::amdgcn {
namespace {

std::mutex disassembler_mutex;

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

Disassembler::Disassembler(const Arch& arch, unsigned wave_size) : lock_(disassembler_mutex) {
  // To make a context takes milliseconds, and a library may hold hundreds of code objects, so they share.
  static auto* const contexts = new std::map<std::pair<Generation, unsigned>, void*>;
  void*& shared = (*contexts)[{arch.generation, wave_size}];
  if (shared == nullptr) shared = create_context(arch, wave_size);
  context_ = shared;
  llvm::CrashRecoveryContext::Enable();
}

Disassembler::~Disassembler() { llvm::CrashRecoveryContext::Disable(); }

Disassembler::Line Disassembler::line_at(const void* code, std::size_t bytes_left) const {
  char text[512] = {};
  auto* bytes = static_cast<std::uint8_t*>(const_cast<void*>(code));
  std::size_t size = 0;
  // LLVM crashes on some words that are no instruction, which leaves the size at 0.
  llvm::CrashRecoveryContext().RunSafely(
      [&] { size = LLVMDisasmInstruction(context_, bytes, bytes_left, 0, text, sizeof text); });
  std::uint32_t last_word = 0;
  if (size >= sizeof last_word) std::memcpy(&last_word, bytes + size - sizeof last_word, sizeof last_word);
  return {mended(text + std::strspn(text, " \t"), last_word), static_cast<std::uint32_t>(size)};
}

}  // namespace kg::amdgcn
