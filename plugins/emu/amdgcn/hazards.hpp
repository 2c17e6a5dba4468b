// The dependencies that the hardware does not wait for. The compiler pads them with s_nop, but it cannot see
// into hand-written assembly. The rules are those of "Manually Inserted Wait States" in AMD's ISA manuals.
#pragma once

#include "emu/amdgcn/arch.hpp"
#include "emu/amdgcn/instruction.hpp"

namespace kg::amdgcn {

/// Sets Instruction::hazard if `instruction` comes too soon after one of those that lie `before` it.
void mark_hazard(const Arch& arch, std::span<Instruction* const> before, Instruction& instruction);

/// Reports the instruction's hazard, unless the wave jumped in after the earlier instruction.
void check_hazard(Wave& wave, const Instruction& instruction);

}  // namespace kg::amdgcn
