// The instructions that move data between lanes, and between registers that a number picks.
#pragma once

#include "emu/amdgcn/decoding.hpp"

namespace kg::amdgcn {

/// The end of a transposing load. Each group of `columns` lanes has loaded a matrix of that width row by row,
/// `bytes` to a lane, and each lane is left with one column. An element has `bits` bits.
void transpose_loaded(Wave& wave, Site site, Register first, unsigned bytes, unsigned bits, unsigned columns);

/// For a vector instruction between s_set_gpr_idx_on and s_set_gpr_idx_off. The compiler puts only moves
/// there.
InstructionPointer build_indexed_move(Decoding& decoding);

}  // namespace kg::amdgcn
