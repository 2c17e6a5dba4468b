#include "emu/amdgcn/polling_loops.hpp"

#include <algorithm>
#include <bitset>

namespace kg::amdgcn {

void mark_polling_loads(std::span<Instruction* const> loop) {
  constexpr std::size_t kLongestLoop = 32;
  if (loop.size() > kLongestLoop) return;
  std::bitset<kRegisterCount> varies;
  for (const Instruction* instruction : loop) {
    if (instruction->is(kWritesMemory | kHasEffect)) return;
    for (const RegisterUse& written : instruction->writes()) varies.set(written.reg);
  }
  for (Instruction* instruction : loop) {
    const bool reads_varying =
        std::ranges::any_of(instruction->reads(), [&](RegisterUse use) { return varies[use.reg]; });
    const bool loads = instruction->is(kMemory);
    if (loads && !reads_varying) instruction->polls = true;
    for (const RegisterUse& written : instruction->writes()) varies[written.reg] = loads || reads_varying;
  }
}

}  // namespace kg::amdgcn
