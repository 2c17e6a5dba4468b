#include "device/block_state.hpp"

#include <algorithm>
#include <utility>

#include "device/access_findings.hpp"
#include "device/finding_builder.hpp"
#include "device/text.hpp"

namespace kg::device {

void BlockState::prepare_clocks() {
  static Region no_region("", 0, 0, Region::Kind::Unchecked);
  std::ranges::fill(recent_regions_, &no_region);
  first_id_of_launch = launch->first_block << AccessRecord::kBlockShift;
  wave_shift = std::countr_zero(static_cast<unsigned>(launch->wave_size));
  two_caches = launch->config.two_caches_per_block.value_or(launch->wave_size == 32);
  thread_states_.resize(launch->config.cluster_threads());
  wave_clocks_.resize((thread_states_.size() + launch->wave_size - 1) >> wave_shift);
}

void BlockState::start(std::uint64_t number) {
  number_ = number;
  for (WaveClocks& wave : wave_clocks_) {
    wave.sync_clock = 0;
    wave.synced = {};
    wave.lane_clocks.clear();
    wave.store_clock = 0;
    wave.held_races.clear();
  }
  steps_left = launch->step_limit;
  clock = 1;
  barrier_clock = bare_barrier_clock = ordered_before[0] = ordered_before[1] = 0;
  views_changed = false;
  last_atomic = {};
  on_start(number);
}

AccessRecord BlockState::completed(const AccessRecord& record) const {
  if (!record.is_asynchronous()) return record;
  if (record.block() == serial()) return partial.tickets->completed(record);
  const auto found = launch->tickets.find(record.block());
  return found != launch->tickets.end() ? found->second->completed(record)
                                        : AccessRecord{record.id, kInFlight, record.site};
}

// Where a tensor is smaller than the block, Triton lets every wave load it and only the first ones store.
bool BlockState::hold(const HeldRace& race) {
  if (!notes_stores || race.read.block() != race.write.block()) return false;
  if (race.read.is_asynchronous() || race.write.is_asynchronous()) return false;
  WaveClocks& wave = wave_clocks_[race.read.thread() >> wave_shift];
  if (race.read.clock <= wave.store_clock) return false;
  const auto is_alike = [&](const HeldRace& held) {
    return held.read.site == race.read.site && held.write.site == race.write.site;
  };
  if (std::ranges::none_of(wave.held_races, is_alike)) wave.held_races.push_back(race);
  return true;
}

void BlockState::report_held_races(WaveClocks& wave) {
  for (const HeldRace& race : std::exchange(wave.held_races, {})) {
    ThreadState& reader = *thread_states_[race.read.thread()];
    const std::uint64_t own_id = std::exchange(reader.id, race.read.id);
    report_held_race(reader, race);
    reader.id = own_id;
  }
}

std::uint64_t BlockState::bytes_of_recent_regions() const {
  std::uint64_t bytes = 0;
  for (const Region* region : std::set(std::begin(recent_regions_), std::end(recent_regions_)))
    bytes += region->size;
  return bytes;
}

void BlockState::pass_barrier(BarrierKind kind) {
  ++clock;
  if (kind == BarrierKind::Fenced) barrier_clock = ordered_before[0] = ordered_before[1] = clock;
  if (kind == BarrierKind::Bare) publish_fenced_accesses();
  if (std::exchange(views_changed, false)) share_views(0, ~LaneMask{0}, thread_states_.size());
}

void BlockState::sync_lanes(unsigned wave, LaneMask lanes, LaneMask live) {
  WaveClocks& clocks = wave_clocks_[wave];
  ++clock;
  if (views_changed) share_views(wave << wave_shift, lanes, std::bit_width(lanes));
  if (lanes == live) {
    clocks.sync_clock = clock;
    return;
  }
  clocks.lane_clocks.resize(launch->wave_size);
  HappensBefore::LaneClocks known{};
  for_lanes(lanes, [&](unsigned lane) {
    for (std::size_t i = 0; i < known.size(); ++i) known[i] = std::max(known[i], clocks.lane_clocks[lane][i]);
  });
  for_lanes(lanes, [&](unsigned lane) { known[lane] = clock; });
  for_lanes(lanes, [&](unsigned lane) { clocks.lane_clocks[lane] = known; });
}

void BlockState::publish_fenced_accesses() {
  bare_barrier_clock = clock;
  for (ThreadState* thread : thread_states_)
    std::ranges::copy(thread->history.own.fenced, thread->history.own.published);
  for (WaveClocks& wave : wave_clocks_) {
    std::ranges::copy(wave.synced.fenced, wave.synced.published);
    wave.sync_clock = clock;  // A wave's own accesses are made in order.
  }
}

bool BlockState::bare_barrier_orders(const AccessRecord& earlier, const ThreadState& thread, bool shared,
                                     bool through_cache) const {
  // The waves of an RDNA block may lie behind two caches, so the reader must drop its stale lines.
  if (through_cache && two_caches && earlier.clock >= thread.history.acquire_clock) return false;
  const unsigned other = earlier.thread();
  return earlier.clock < std::max(thread_states_[other]->history.own.published[shared],
                                  wave_clocks_[other >> wave_shift].synced.published[shared]);
}

/// Gives each of these threads the union of their views. `lanes` repeats every 64 threads.
void BlockState::share_views(unsigned first_thread, LaneMask lanes, unsigned count) {
  using History = ThreadState::History;
  ThreadState* const* threads = &thread_states_[first_thread];
  for (const auto view :
       {&History::acquired, &History::refreshed, &History::fenced_for_device, &History::fenced_for_block}) {
    HappensBefore::View all = 0, last = 0;
    for (unsigned i = 0; i < count; ++i) {
      if ((lanes >> i % 64 & 1) == 0 || threads[i]->history.*view == last) continue;
      last = threads[i]->history.*view;
      all = launch->happens_before.join(all, last);
    }
    for (unsigned i = 0; i < count; ++i) {
      if ((lanes >> i % 64 & 1) != 0) threads[i]->history.*view = all;
    }
  }
}

void BlockState::release(ThreadState& thread, AccessFlags flags) {
  require_other_blocks();
  ThreadState::History& history = thread.history;
  WaveClocks& wave = wave_clocks_[thread.index() >> wave_shift];
  history.fence_clock = ++clock;
  for (const bool shared : {false, true}) {
    if ((flags & (shared ? kOnlyGlobal : kOnlyShared)) != 0) continue;
    history.own.fenced[shared] = clock;
    wave.synced.fenced[shared] = wave.sync_clock;
  }
  const HappensBefore::Fence covered{thread.id, barrier_clock, wave.sync_clock, clock,
                                     wave.lane_clocks.empty() ? nullptr : &wave.lane_clocks[lane_of(thread)]};
  HappensBefore& order = launch->happens_before;
  history.fenced_for_block = order.add(covered, order.join(history.acquired, history.fenced_for_block));
  if ((flags & (kBlockScope | kOnlyShared)) == 0) history.fenced_for_device = history.fenced_for_block;
  views_changed = true;
}

void BlockState::acquire(ThreadState& thread, AccessFlags flags) {
  if ((flags & kOnlyShared) != 0) return;
  ThreadState::History& history = thread.history;
  history.acquire_clock = bare_barrier_clock;
  if ((flags & kBlockScope) != 0) return;
  views_changed |= std::exchange(history.refreshed, history.acquired) != history.acquired;
}

void BlockState::give_up_sample(const char* why) {
  launch->pending.push_back({{FindingKind::Unsupported, kTooBigToSample, "", why}, Site::None, false, true});
  stop();
  __builtin_unreachable();
}

void BlockState::run_out_of_steps(ThreadState& thread, Site site) {
  if (launch->watch.sampled) give_up_sample("one block uses too much of the tensors");
  FindingBuilder report(thread, site);
  steps_left = launch->step_limit;
  if (!report.should_report(FindingKind::Hang)) return;
  report.hang(text("is still going after %ld accesses and syncs of its block", launch->step_limit));
}

}  // namespace kg::device
