// Finds the loads that wait for a flag.
//
// In LDS, and at the scope of a block on some archs, an atomic or volatile load is encoded as a plain one.
// But a compiler moves a plain load out of a loop in which neither its address nor memory changes. So a load
// that is still in such a loop was meant to see another wave's store.
#pragma once

#include "emu/amdgcn/instruction.hpp"

namespace kg::amdgcn {

/// `loop` runs from a branch's target to the branch, and `before` leads straight up to it. Sets
/// Instruction::polls.
void mark_polling_loads(std::span<Instruction* const> before, std::span<Instruction* const> loop);

}  // namespace kg::amdgcn
