#include "emu/amdgcn/disassembler.hpp"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <cstring>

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

}  // namespace

Disassembler::Disassembler(const Arch& arch, unsigned wave_size)
    : context_(create_context(arch, wave_size), LLVMDisasmDispose) {}

Disassembler::Line Disassembler::line_at(const void* code, std::size_t bytes_left) const {
  char text[512] = {};
  auto* bytes = static_cast<std::uint8_t*>(const_cast<void*>(code));
  const std::size_t size = LLVMDisasmInstruction(context_.get(), bytes, bytes_left, 0, text, sizeof text);
  return {text + std::strspn(text, " \t"), static_cast<std::uint32_t>(size)};
}

}  // namespace kg::amdgcn
