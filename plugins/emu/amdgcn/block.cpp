#include "emu/amdgcn/block.hpp"

#include <kernelgate/generator.hpp>
#include <utility>

#include "device/finding_builder.hpp"
#include "emu/common/float_environment.hpp"

namespace kg::amdgcn {
namespace {

struct StopBlock {};

/// On both sides of LDS, for an access out of bounds that is waived or followed.
constexpr std::size_t kLdsMargin = 4096;
/// A block makes way for others after this many rounds in which some wave waited and none worked.
constexpr int kIdleRoundsPerTurn = 4;

}  // namespace

void Block::join(device::LaunchState& joined, Grid& grid) {
  BlockState::join(joined);
  grid_ = &grid;
  entry_ = nullptr;
  wave_count_ = (joined.config.thread_count() + joined.wave_size - 1) / joined.wave_size;
  while (waves_.size() < wave_count_) waves_.push_back(std::make_unique<Wave>());
  prepare_waves([&](std::size_t number) -> Wave& { return *waves_[number]; });

  constexpr Address kPage = device::ShadowPage::kBytes;
  lds_storage_.resize(std::max(lds_storage_.size(), grid.lds_bytes + 2 * kLdsMargin + kPage));
  const Address begin =
      (reinterpret_cast<Address>(lds_storage_.data()) + kLdsMargin + kPage - 1) / kPage * kPage;
  lds_region_ = std::make_unique<device::Region>("LDS", begin, grid.lds_bytes, device::Region::Kind::Shared);
}

void Block::leave() {
  lds_region_.reset();
  // A wave that was stopped still has registers marked busy, and the next kernel may not reset them all.
  std::erase_if(waves_, [](const std::unique_ptr<Wave>& wave) { return wave->status != WaveStatus::Ended; });
}

const Instruction* Block::entry(U64 offset) {
  if (entry_ == nullptr) entry_ = code().at(offset, launch->wave_size);
  return entry_;
}

void Block::on_start(U64 number) {
  const U32(&extent)[3] = dispatch().grid;
  const U32 index[3] = {static_cast<U32>(number % extent[0]),
                        static_cast<U32>(number / extent[0] % extent[1]),
                        static_cast<U32>(number / extent[0] / extent[1])};
  for (unsigned i = 0; i < wave_count_; ++i) waves_[i]->start(i, index);
  live_waves_ = wave_count_;
  arrived_waves_ = 0;
  written_back_clock = 0;
  checked.is_load = checked.is_store = checked.is_copy = checked.polls = false;
  checked.unwritten_lanes = 0;
  lds_words.clear();
  unwritten_reads.clear();
  has_stored = false;
  if (!speculating) launch->idle_polls = 0;
}

device::BlockOutcome Block::resume() try {
  const DefaultFloatEnvironment environment;
  if (entry_ == nullptr) waves_[0]->trap(dispatch().kernel, "the kernel starts outside the code", "");
  // The seed picks the wave that goes first, and the direction.
  const U64 bits = random_bits(launch->watch.seed, number());
  const unsigned first = (bits >> 1) % wave_count_, step = (bits & 1) != 0 ? 1 : wave_count_ - 1;
  for (int idle_rounds = 0; live_waves_ != 0;) {
    bool waited = false, worked = false, ran = false;
    for (unsigned i = 0; i < wave_count_; ++i) {
      Wave& wave = *waves_[(first + i * step) % wave_count_];
      if (wave.status > WaveStatus::Paused) continue;
      wave.status = WaveStatus::Running;
      wave.run();
      ran = true;
      if (wave.status == WaveStatus::Paused) (wave.spin.is_waiting ? waited : worked) = true;
    }
    if (!ran) report_stuck_barrier();
    if (waited && !worked && ++idle_rounds == kIdleRoundsPerTurn) return device::BlockOutcome::Waiting;
  }
  return device::BlockOutcome::Finished;
} catch (const StopBlock&) {
  return device::BlockOutcome::Stopped;
}

void Block::report_stuck_barrier() {
  Wave& wave =
      **std::ranges::find(waves_, WaveStatus::AtBarrier, [](const auto& one) { return one->status; });
  device::FindingBuilder report(wave, wave.pc->site);
  report.cannot_be_waived(device::FindingKind::Hang);
  report.hang("waits at a barrier that some wave has not signalled");
}

void Block::stop() { throw StopBlock{}; }

void Block::arrive_at_barrier(Wave& wave) {
  const device::CompletedClocks completed = wave.completed_at_arrival = wave.counters.completed();
  // What the wave does between arriving and waiting comes after the barrier.
  end_access(wave);
  wave.arrival_clock = clock;
  arrive(wave, {std::min(completed.global, clock), std::min(completed.shared, clock)});
  if (!std::exchange(wave.has_arrived, true)) ++arrived_waves_;
  open_barrier_if_full();
}

void Block::wait_at_barrier(Wave& wave) {
  if (std::exchange(wave.barrier_is_open, false)) return;
  // If it did nothing in between, the barrier need not tell its accesses from those that other waves make
  // later.
  if (clock == wave.arrival_clock) arrive(wave, wave.completed_at_arrival);
  wave.status = WaveStatus::AtBarrier;
}

void Block::end_wave(Wave& wave) {
  wave.counters.wait_for_all(wave);
  wave.status = WaveStatus::Ended;
  arrive(wave, {UINT32_MAX, UINT32_MAX});
  --live_waves_;
  if (std::exchange(wave.has_arrived, false)) --arrived_waves_;
  open_barrier_if_full();
}

void Block::open_barrier_if_full() {
  if (arrived_waves_ != live_waves_ || live_waves_ == 0) return;
  pass_arrivals();
  arrived_waves_ = 0;
  for (unsigned i = 0; i < wave_count_; ++i) {
    Wave& wave = *waves_[i];
    if (!std::exchange(wave.has_arrived, false)) continue;
    wave.barrier_is_open = wave.status != WaveStatus::AtBarrier;
    if (wave.status == WaveStatus::AtBarrier) wave.status = WaveStatus::Paused;
    wave.spin.is_waiting = false;
  }
}

device::Trace Block::trace(const device::ThreadState& thread, Site site) {
  device::Trace made = device::Trace::of(*launch->config.program, site);
  const std::vector<const Instruction*>& calls = static_cast<const Wave&>(thread).calls;
  for (auto call = calls.rbegin(); call != calls.rend() && made.depth < device::Trace::kMostSites; ++call) {
    made.sites[made.depth++] = (*call)->site;
  }
  return made;
}

device::Region* Block::shared_near(device::ThreadState&, Address at, Site) {
  return lds().distance(at) <= kLdsMargin ? &lds() : nullptr;
}

}  // namespace kg::amdgcn
