// The base of a block whose compiled code is executed a whole wave at a time. It checks the lanes of an
// instruction together.
#pragma once

#include "device/access.hpp"

namespace kg::device {

/// A plain read or write by each of some lanes, at `at[lane]` and of any alignment.
struct LaneAccesses {
  LaneMask lanes;
  const Address* at;
  std::uint64_t bytes;
  AccessKind kind;
  Site site;
  Region* shared;  ///< The region of shared memory that the addresses are meant for; null if they are global.
  bool by_one_thread = false;  ///< The "lanes" are only the pieces of one thread's large access.
};

class WaveBlock : public BlockState {
 public:
  WaveBlock() {
    how_code_runs = "emulated";
    notes_stores = true;
  }

  /// `first` is the state of lane 0, or that of the one thread.
  void check_lanes(ThreadState& first, const LaneAccesses& accesses);

  /// Where one ThreadState stands for a whole wave, this points it at a lane.
  void select_lane(ThreadState& wave, unsigned lane) const {
    const std::uint64_t lane_bits = ((std::uint64_t{1} << wave_shift) - 1) << AccessRecord::kThreadShift;
    wave.id = (wave.id & ~lane_bits) | lane << AccessRecord::kThreadShift;
  }

  /// The lane, or the piece, that a call of `excuses_race` or `follows_unwritten` is about.
  unsigned checked_lane = 0;

 protected:
  WaveClocks& clocks_of(const ThreadState& thread) { return wave_clocks_[thread.index() >> wave_shift]; }

 private:
  /// Whether a read just past the end of shared memory is left to `follows_unwritten`.
  bool follows_overrun(const Access& access, Region& region);
  /// Records the lowest lanes for as long as SettledAccess can, and returns the rest.
  template <bool Shared, AccessKind Kind, bool InLockstep>
  LaneMask record_settled(const ThreadState& first, const LaneAccesses& accesses, LaneMask lanes,
                          Region& region);
  template <bool Shared, AccessKind Kind>
  void check_each(ThreadState& first, const LaneAccesses& accesses, Region* region);
};

}  // namespace kg::device
