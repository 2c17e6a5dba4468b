// The base of a block of machine code, whose lanes run in lockstep.
//
// Such a front end keeps one ThreadState for each wave, and points it at the lane that is being checked. It
// has no fences to report. Instead it knows which of a wave's accesses have completed, and says so where that
// matters: at a barrier, and before an access that may signal to another wave.
#pragma once

#include "device/wave_block.hpp"

namespace kg::device {

/// A wave's accesses before these clocks have completed.
struct CompletedClocks {
  std::uint32_t global, shared;
};

class LockstepBlock : public WaveBlock {
 public:
  LockstepBlock() { in_lockstep = true; }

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
  HappensBefore::Fence fence_before(const ThreadState& wave, std::uint32_t completed) const {
    return {wave.id, barrier_clock, completed, 0, nullptr, written_back_clock};
  }
};

}  // namespace kg::device
