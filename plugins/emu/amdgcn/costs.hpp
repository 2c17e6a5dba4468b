// What AMD's hardware spends on an instruction and on its accesses.
#pragma once

#include "emu/amdgcn/memory.hpp"

namespace kg::amdgcn {

// Each needs a launch that is counted.

void count_instruction(const Wave& wave, const Instruction& instruction);
void count_access(const Wave& wave, const device::CountedAccess& access, Space space, Direction direction);

}  // namespace kg::amdgcn
