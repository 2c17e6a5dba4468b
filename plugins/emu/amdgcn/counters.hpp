// The memory instructions that a wave has issued and not yet waited for.
//
// The emulator carries out each at once. But on the hardware its result arrives at any time up to the
// s_waitcnt that covers it, so until then its registers count as busy, and its access as in flight.
#pragma once

#include <array>

#include "device/lockstep_block.hpp"
#include "emu/amdgcn/instruction.hpp"

namespace kg::amdgcn {

/// Instructions of one queue complete in order, except the scalar ones. CDNA counts stores among the loads.
enum class Queue : U8 { VectorLoad, VectorStore, Lds, Scalar };

/// What an instruction in flight does to memory that other waves can see.
enum class PendingEffect : U8 { None, GlobalRead, GlobalWrite, LdsAccess, CopyToLds, WriteBack };

struct InFlight {
  const Instruction* instruction;
  PendingEffect effect = PendingEffect::None;
  /// For a copy to LDS: what each lane writes, and where lane 0 does.
  U8 bytes = 0;
  U32 lds_offset = 0;
  U32 clock = 0;
  device::LaneMask lanes = 0;
};

class Counters {
 public:
  /// Call it before LockstepBlock::end_access, since it notes the clock.
  void issue(Wave& wave, Queue queue, InFlight issued);
  /// Counts an instruction in a queue through which it delivers nothing.
  void pass_through(Wave& wave, Queue queue);
  /// Waits until at most `most` instructions of the queue are in flight.
  void wait(Wave& wave, Queue queue, unsigned most);
  void wait_for_all(Wave& wave);
  void clear();

  /// A clock is UINT32_MAX if nothing of that kind is in flight.
  device::CompletedClocks completed() const;
  /// The clock of the oldest global write in flight, or UINT32_MAX.
  U32 oldest_write() const;

  /// Reports it if the instruction uses a register that a load has yet to deliver.
  void check_uses(Wave& wave, const Instruction& instruction) const;

 private:
  /// No counter of the hardware goes higher, so a further instruction waits for the oldest.
  static constexpr U32 kCapacity = 64;

  struct Ring {
    U32 size() const { return issued - completed; }
    const InFlight& at(U32 number) const { return entries[number % kCapacity]; }

    std::array<InFlight, kCapacity> entries;
    U32 issued = 0, completed = 0;
  };

  static void complete_oldest(Wave& wave, Ring& ring);
  U32 oldest(Queue queue, PendingEffect one, PendingEffect other) const;
  Ring& ring_of(Queue queue) { return rings_[static_cast<int>(queue)]; }

  std::array<Ring, 4> rings_;
};

}  // namespace kg::amdgcn
