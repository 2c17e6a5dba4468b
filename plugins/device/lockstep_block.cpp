#include "device/lockstep_block.hpp"

#include <utility>

namespace kg::device {

void LockstepBlock::arrive(const ThreadState& wave, CompletedClocks completed) {
  FencedClocks& clocks = clocks_of(wave).synced;
  // Waves behind one cache see each other's global accesses in the order in which they were issued.
  clocks.fenced[0] = two_caches ? completed.global : UINT32_MAX;
  clocks.fenced[1] = completed.shared;
}

void LockstepBlock::pass_arrivals() {
  bare_barrier_clock = ++clock;
  std::uint32_t oldest[2] = {clock, clock};
  for (WaveClocks& wave : wave_clocks_) {
    for (const int shared : {0, 1}) {
      wave.synced.published[shared] = std::min(wave.synced.fenced[shared], clock);
      oldest[shared] = std::min(oldest[shared], wave.synced.published[shared]);
    }
  }
  barrier_clock = oldest[0];
  ordered_before[0] = two_caches ? 0 : oldest[0];
  ordered_before[1] = oldest[1];
  if (std::exchange(views_changed, false)) share_views(0, ~LaneMask{0}, thread_states_.size());
}

void LockstepBlock::release_before(ThreadState& wave, std::uint32_t for_block, std::uint32_t for_device) {
  require_other_blocks();
  ThreadState::History& history = wave.history;
  HappensBefore& order = launch->happens_before;
  history.fenced_for_device = order.add(fence_before(wave, for_device), history.acquired);
  history.fenced_for_block = for_block == for_device
                                 ? history.fenced_for_device
                                 : order.add(fence_before(wave, for_block), history.fenced_for_device);
}

void LockstepBlock::note_possible_signal(const ThreadState& wave, std::uint32_t completed) {
  // To poll it ends a speculation, and the blocks then run again.
  if (!speculating)
    launch->happens_before.note_stores(fence_before(wave, completed), clock, wave.history.acquired);
}

void LockstepBlock::acquire_signal(ThreadState& wave, const AccessRecord& store) {
  require_other_blocks();
  HappensBefore& order = launch->happens_before;
  HappensBefore::View& acquired = wave.history.acquired;
  if (store.block() != serial()) {
    acquired = order.join(acquired, order.released_by(store));
  } else if (!order.covers(acquired, store)) {
    acquired = order.add({store.id, 0, store.clock + 1, 0, nullptr}, acquired);
  }
  views_changed = true;
}

}  // namespace kg::device
