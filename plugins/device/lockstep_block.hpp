// The base of a block whose machine code is executed a whole wave at a time.
//
// Such a front end keeps one ThreadState for each wave, and points it at the lane that is being checked. It
// has no fences to report. Instead it knows which of a wave's accesses have completed, and says so where that
// matters: at a barrier, and before an access that may signal to another wave.
#pragma once

#include "device/access.hpp"

namespace kg::device {

/// A wave's accesses before these clocks have completed.
struct CompletedClocks {
  std::uint32_t global, shared;
};

class LockstepBlock : public BlockState {
 public:
  LockstepBlock() { in_lockstep = true; }

  void select_lane(ThreadState& wave, unsigned lane) const {
    const std::uint64_t lane_bits = ((std::uint64_t{1} << wave_shift) - 1) << AccessRecord::kThreadShift;
    wave.id = (wave.id & ~lane_bits) | lane << AccessRecord::kThreadShift;
  }

  /// Checks a plain read or write by each lane, at `at[lane]` and of any alignment. `shared` is the region of
  /// shared memory that the addresses are meant for, or null if they are global.
  void check_lanes(ThreadState& wave, LaneMask lanes, const Address* at, std::uint64_t bytes, AccessKind kind,
                   Site site, Region* shared);
  /// After each instruction that uses memory. A wave's own accesses are made in order.
  void end_access(const ThreadState& wave) { clocks_of(wave).sync_clock = ++clock; }

  /// The wave has reached a barrier, or has ended.
  void arrive(const ThreadState& wave, CompletedClocks completed);
  /// Every wave has arrived.
  void pass_arrivals();

  /// Before an atomic that may signal. It releases the wave's accesses before each clock to the waves of its
  /// block and to other blocks.
  void release_before(ThreadState& wave, std::uint32_t for_block, std::uint32_t for_device);
  /// Before a store that may be an atomic one in disguise.
  void note_possible_signal(const ThreadState& wave, std::uint32_t completed);
  /// The wave has polled such a store.
  void acquire_signal(ThreadState& wave, const AccessRecord& store);

  /// The block's plain writes before this clock have left its cache.
  std::uint32_t written_back_clock = 0;

 protected:
  /// As BlockState::prepare, with one state for each wave. `wave_at` gives it by its number.
  template <class WaveAt>
  void prepare_waves(const WaveAt& wave_at) {
    prepare_clocks();
    for (std::size_t i = 0; i < thread_states_.size(); ++i) {
      thread_states_[i] = &wave_at(i >> wave_shift);
      thread_states_[i]->block = this;
    }
  }

 private:
  WaveClocks& clocks_of(const ThreadState& wave) { return wave_clocks_[wave.index() >> wave_shift]; }
  HappensBefore::Fence fence_before(const ThreadState& wave, std::uint32_t completed) const {
    return {wave.id, barrier_clock, completed, 0, nullptr, written_back_clock};
  }
  /// Whether a read just past the end of shared memory is left to `follows_unwritten`.
  bool follows_overrun(const Access& access, Region& region);
  /// Records the lowest lanes for as long as SettledAccess can, and returns the rest.
  template <bool Shared, AccessKind Kind>
  LaneMask record_settled(const ThreadState& wave, LaneMask lanes, const Address* at, std::uint64_t bytes,
                          Site site, Region& region);
  template <bool Shared, AccessKind Kind>
  void check_each(ThreadState& wave, LaneMask lanes, const Address* at, std::uint64_t bytes, Site site,
                  Region* region);
};

}  // namespace kg::device
