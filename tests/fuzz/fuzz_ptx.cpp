// Any bytes are either refused with a LoadError, or give a module whose kernels are decoded or refused.

#include "emu/common/load_error.hpp"
#include "emu/ptx/kernel.hpp"
#include "emu/ptx/load.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  const auto module = kg::ptx::load_module({data, size}, kg::ptx::kArchs.back());
  for (const auto& [symbol, function] : module->tree.functions) {
    const kg::ptx::Kernel* kernel = module->find_kernel(symbol);
    if (kernel == nullptr) continue;
    for (const kg::ptx::Routine& routine : kernel->routines) {
      for (const kg::ptx::Instruction& instruction : routine.code) {
        module->lines_at(instruction.site);
        module->functions_at(instruction.site);
      }
    }
  }
  return 0;
} catch (const kg::emu::LoadError&) {
  return 0;
}
