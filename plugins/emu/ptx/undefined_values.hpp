// Follows values that come from registers, lanes or memory that were never written, and reports those that
// matter. It also finds uses of registers that a wgmma has in flight.
//
// Libraries read such values on purpose, as when they load a whole tile and use a part. So every lane that
// depends on one has an alternate value, which it would hold if the unwritten place had held something else.
// An instruction that reads such a lane is executed twice, on the alternates and on the real values, and its
// result is undefined where the two differ.
#pragma once

#include "emu/ptx/memory.hpp"

namespace kg::ptx {

/// What an unwritten place holds in the alternate run. The real contents are all ones, which is NaN or -1. A
/// maximum or a comparison may hide that, so these vary: zero, and numbers that are large in every type.
inline U32 alternate_contents(U64 place) {
  constexpr U32 kContents[] = {0, 0x7B007B00, 0xFA80FA80};
  return kContents[place % std::size(kContents)];
}

/// For lanes that enter a function.
void mark_unwritten_registers(Frame& frame, Lanes lanes);

void check_guard(Warp& warp, const Instruction& instruction);
/// Executes an instruction while some register of the frame is undefined or in flight.
void execute_with_checks(Warp& warp, const Instruction& instruction);
/// For an instruction that finds, in Pass::Only, that what it reads beside its sources is undefined.
void execute_twice(Warp& warp, const Instruction& instruction, Origin origin);

/// After a load: a register has `bytes` from `first` on of each lane's data.
void mark_loaded(Warp& warp, Operand result, const UndefinedBits& bits, unsigned first, unsigned bytes);
/// Before a store: the same the other way.
void add_stored(Warp& warp, Site site, Operand source, UndefinedBits& bits, unsigned first, unsigned bytes);
/// Reports data that leaves the block while it is undefined.
void check_stored(Warp& warp, Site site, const UndefinedBits& bits, Lanes lanes, unsigned bytes);

}  // namespace kg::ptx
