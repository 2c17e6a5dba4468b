// Moves data between a wave's registers and memory, through the virtual device's checks. The families of
// memory instructions differ only in how they work out addresses.
#pragma once

#include "emu/amdgcn/atomics.hpp"
#include "emu/amdgcn/wave.hpp"

namespace kg::amdgcn {

enum class Space : U8 { Global, Lds, Scratch };

enum class Direction : U8 { Load, Store, Atomic };

/// Whether a global load or store goes past the caches, as an atomic or volatile one does, and for whom.
enum class Coherence : U8 { None, Block, Device };

/// What an instruction does at each lane's address.
struct DataTransfer {
  Direction direction = Direction::Load;
  U8 bytes = 4;
  bool sign_extends = false;
  Halves halves = Halves::Both;
  Coherence coherence = Coherence::None;
  Register data = 0, second_data = 0;
  Register result = 0;  ///< 0 for a store, and for an atomic that returns nothing.
  const AtomicOperation* atomic = nullptr;
};

/// A load or store that a family has under some names, as in "load_ushort load_u16".
struct TransferShape {
  std::string_view names;
  U8 bytes;
  bool sign_extends = false;
  Halves halves = Halves::Both;
};

inline RecentReads& recent_reads(Wave& wave, Space space) {
  return space == Space::Lds ? wave.lds_reads : wave.global_reads;
}

/// `at[lane]` is the host's address for global memory and LDS, and an offset for scratch.
void transfer(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space,
              LaneMask lanes, const Address* at);

/// Counts an instruction as in flight, once all its transfers are made.
void issue_transfer(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space);

/// A load whose data goes straight to LDS, from `lds_offset` on. The `zeroed` lanes write zeros there.
void copy_to_lds(Wave& wave, const Instruction& instruction, const DataTransfer& what, LaneMask zeroed,
                 const Address* at, U32 lds_offset);
void complete_copy_to_lds(Wave& wave, const InFlight& copy);

// In atomic_access.cpp.

/// An atomic that reads, changes and writes.
void apply_atomic(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space,
                  LaneMask lanes, const Address* at);
/// Checks an atomic or volatile load or store.
void check_coherent_access(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space,
                           LaneMask lanes, const Address* at);

}  // namespace kg::amdgcn
