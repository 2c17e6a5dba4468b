#include "emu/amdgcn/spinning.hpp"

#include <utility>

#include "device/finding_builder.hpp"
#include "device/text.hpp"
#include "emu/amdgcn/block.hpp"

namespace kg::amdgcn {
namespace {

/// A turn of a loop counts as this many accesses, towards the limit past which a block is endless.
constexpr int kStepsPerLoop = 8;
/// A deadlock is this many idle turns for each resident wave, with nothing changed.
constexpr I64 kMostIdleTurns = 64;
/// A wave whose registers keep changing may be counting towards a timeout, so it is given this many more.
constexpr I64 kTurnsForTimeouts = 1 << 22;

U64 digest_of(const U32* words, std::size_t count, U64 digest) {
  for (std::size_t i = 0; i < count; ++i) digest += U64{words[i]} * (2 * i + 1);
  return digest * 0x9E3779B97F4A7C15 + (digest >> 32);
}

void report_deadlock(Wave& wave, Site site, bool polls) {
  device::LaunchState& launch = *wave.block->launch;
  wave.select_first_lane();
  device::FindingBuilder report(wave, site);
  launch.idle_polls = 0;
  if (!report.should_report(device::FindingKind::Hang)) return;
  if (!polls) report.hang("repeats a loop in which nothing changes");
  const U64 blocks = launch.config.block_count();
  if (launch.started_blocks == blocks) report.hang("waits for a change that no running thread makes");
  report.hang(
      device::text("waits for a change that no running thread makes; only %lu of the %lu blocks can be "
                   "resident at once, so it may be waiting for one that cannot start",
                   launch.config.resident_blocks, blocks));
}

}  // namespace

void SpinWatch::note_poll(Site site, U64 digest) {
  const U64 poll = digest * 31 + static_cast<U32>(site);
  if (std::ranges::count(polls_, poll) == 0) {
    polls_[poll_count_++ % std::size(polls_)] = poll;
    return;
  }
  polled_in_vain_ = true;
  loops_cut_short_ += std::exchange(loops_left_, 0);
}

void SpinWatch::note_progress(Wave& wave) {
  wave.spin.forget_state();
  if (!wave.block->speculating) wave.block->launch->idle_polls = 0;
}

// Brent's way to find a cycle: compare with the state at the last turn whose number was a power of two.
bool SpinWatch::repeats_itself(const Wave& wave) {
  U64 state = digest_of(wave.scalars, kScc + 1, static_cast<U32>(wave.pc->site));
  state = digest_of(wave.row(kFirstVector), wave.vector_count * kRow, state);
  state = digest_of(wave.row(kFirstAccumulator), wave.accumulator_count * kRow, state);
  if (state == earlier_state_) return true;
  if (earlier_state_ == 0 || std::has_single_bit(++turns_)) earlier_state_ = state;
  return false;
}

void SpinWatch::end_turn(Wave& wave, Site site) {
  Block& block = wave.owner();
  block.steps_left -= I64{kStepsPerLoop} * (kLoopsPerTurn - std::exchange(loops_cut_short_, 0));
  loops_left_ = kLoopsPerTurn;
  wave.select_first_lane();
  block.count_step(wave, site);
  wave.status = WaveStatus::Paused;

  const bool polls = std::exchange(polled_in_vain_, false);
  const bool is_stuck = repeats_itself(wave);
  is_waiting = polls || is_stuck;
  device::LaunchState& launch = *block.launch;
  if (!is_waiting) {
    if (!block.speculating) launch.idle_polls = 0;
    return;
  }
  block.require_other_blocks();
  const auto resident_waves =
      static_cast<I64>(std::min(launch.started_blocks, launch.config.resident_blocks) * block.wave_count());
  if (++launch.idle_polls > kMostIdleTurns * resident_waves + (is_stuck ? 0 : kTurnsForTimeouts))
    report_deadlock(wave, site, polls);
}

}  // namespace kg::amdgcn
