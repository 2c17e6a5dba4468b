// Notices that a wave waits for another or will never end, so that others get to run or it is reported.
#pragma once

#include "emu/amdgcn/instruction.hpp"

namespace kg::amdgcn {

class SpinWatch {
 public:
  /// At each jump backward. It may pause the wave.
  void note_loop(Wave& wave, Site site) {
    if (--loops_left_ <= 0) end_turn(wave, site);
  }
  /// An atomic or volatile access has read these values, at these addresses. `digest` stands for them all.
  void note_poll(Site site, U64 digest);
  /// The wave has changed memory or read a clock, so what others wait for may yet come.
  static void note_progress(Wave& wave);

  /// The wave has changed memory of its block's own, so the same registers no longer mean the same state.
  void forget_state() { earlier_state_ = 0; }

  /// Whether the last pause came from polling a value that had not changed.
  bool is_waiting = false;

 private:
  static constexpr int kLoopsPerTurn = 1024;

  void end_turn(Wave& wave, Site site);
  /// Whether the wave is exactly where it was at an earlier pause.
  bool repeats_itself(const Wave& wave);

  int loops_left_ = kLoopsPerTurn, loops_cut_short_ = 0;
  /// The last few polls, since a loop may poll several places.
  U64 polls_[4] = {};
  unsigned poll_count_ = 0;
  bool polled_in_vain_ = false;
  U64 earlier_state_ = 0, turns_ = 0;
};

}  // namespace kg::amdgcn
