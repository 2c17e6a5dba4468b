// Follows values that come from registers or memory that were never written, and reports those that matter.
//
// Compilers read such values on purpose: they load ahead of a condition, and copy the padding of structs. So
// to read one is no finding. Instead every lane that depends on one has an alternate value, which it would
// hold if the unwritten place had held something else. An instruction that reads such a lane is executed
// twice, on the alternates and on the real values, and its result is undefined where the two differ. It is a
// finding when an undefined value is stored or used as an address, or when one from memory decides a branch.
#pragma once

#include "emu/amdgcn/block.hpp"

namespace kg::amdgcn {

/// Executes an instruction that reads an undefined lane.
void execute_on_undefined_values(Wave& wave, const Instruction& instruction);

/// After a load to the registers from `first` on: marks what Block::checked says was never written.
void follow_unwritten_bytes(Wave& wave, Site site, Register first, unsigned bytes, unsigned shift);

/// After a load from LDS, and after a store to it. They need be called only if Block::lds_words is not empty,
/// or if the stored data is undefined.
void load_lds_states(Wave& wave, LaneMask lanes, const Address* at, Register first, unsigned bytes);
void store_lds_states(Wave& wave, Site site, LaneMask lanes, const Address* at, Register first,
                      unsigned bytes);

/// Before a store or an atomic: reports it if the data is undefined.
void check_stored_data(Wave& wave, Site site, LaneMask lanes, Register first, unsigned bytes, unsigned shift);

/// The undefined lanes of the registers that hold `bytes`.
inline LaneMask undefined_lanes(const Wave& wave, Register first, unsigned bytes) {
  LaneMask lanes = 0;
  for (unsigned i = 0; i < (bytes + 3) / 4; ++i) lanes |= wave.states[first + i].undefined;
  return lanes;
}

}  // namespace kg::amdgcn
