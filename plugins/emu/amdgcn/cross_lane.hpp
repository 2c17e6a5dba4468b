// The instructions that move data between lanes, and between registers that a number picks.
#pragma once

#include "emu/amdgcn/decoding.hpp"

namespace kg::amdgcn {

/// For a vector instruction between s_set_gpr_idx_on and s_set_gpr_idx_off. The compiler puts only moves
/// there.
InstructionPointer build_indexed_move(Decoding& decoding);

}  // namespace kg::amdgcn
