#include "sim/block.hpp"

#include <bit>
#include <cstring>
#include <kernelgate/generator.hpp>
#include <new>
#include <utility>

namespace kg::sim {
namespace {

/// Even a block that keeps busy makes way after this many, in case it is waiting all the same.
constexpr std::uint32_t kYieldsPerTurn = 1 << 16;

}  // namespace

void run_threads(Fibre& fibre) {
  for (;;) {
    Thread& thread = *fibre.thread;
    const NativeLaunch& launch = block_of(thread).native_launch();
    launch.entry(launch.arguments.data());
    block_of(thread).exit(thread);
  }
}

Block& HostCore::take_block(device::LaunchState& launch) {
  if (idle_.empty()) idle_.push_back(&blocks_.emplace_back(*this));
  Block& block = *idle_.back();
  block.join_launch(launch);
  idle_.pop_back();
  return block;
}

void HostCore::give_back(Block& block) {
  if (block.speculating) block.forget_launch();
  block.drop_threads();
  idle_.push_back(&block);
}

void Block::forget_launch() {
  launch_id_ = 0;
  shared_regions_.clear();
}

void Block::join_launch(device::LaunchState& joined) {
  join(joined);
  if (launch_id_ == joined.first_block) return;
  forget_launch();
  reserve_shared(module().shared_span);
  launch_id_ = joined.first_block;
  static_bytes_ = 0;
  prepare(threads_);
  waves_.resize((threads_.size() + joined.wave_size - 1) >> wave_shift);

  const device::LaunchConfig& config = joined.config;
  position_ = reinterpret_cast<kg_sim_position*>(shared_memory + module().builtins.value_or(0));
  std::ranges::copy(config.block, position_->block_size);
  std::ranges::copy(config.grid, position_->grid_size);
  position_->wave_size = joined.wave_size;
  const auto [width, height, depth] = config.block;
  Thread* thread = threads_.data();
  for (std::uint32_t z = 0; z < depth; ++z) {
    for (std::uint32_t y = 0; y < height; ++y) {
      for (std::uint32_t x = 0; x < width; ++x, ++thread) {
        thread->position[0] = x;
        thread->position[1] = y;
        thread->position[2] = z;
      }
    }
  }
}

void Block::on_start(std::uint64_t number) {
  const std::uint32_t* grid = launch->config.grid;
  position_->block[0] = number % grid[0];
  position_->block[1] = number / grid[0] % grid[1];
  position_->block[2] = number / grid[0] / grid[1];

  live_ = threads_.size();
  unsigned left = live_;
  for (Wave& wave : waves_) {
    const unsigned lanes = std::min<unsigned>(left, launch->wave_size);
    left -= lanes;
    wave.live = wave.ready = ~LaneMask{0} >> (64 - lanes);
    wave.waiting = wave.polling = 0;
  }
  schedule_ = random_bits(~launch->watch.seed, number);
  first_lane_ = schedule_ % 64;
  current_wave_ = static_cast<unsigned>(schedule_ >> 32) % waves_.size();
  at_barrier_ = votes_ = 0;
  was_suspended_ = false;
}

Trace Block::trace(const ThreadState&, Site site) {
  return module().walk_stack(__builtin_frame_address(0), site);
}

BlockOutcome Block::resume() {
  idle_yields = yields_ = 0;
  core_.current = this;
  // A block starts, and waits, with lanes that are ready. Only a fibre may go on to resolve a wave.
  while (waves_[current_wave_].ready == 0) current_wave_ = (current_wave_ + 1) % waves_.size();
  Thread& first = *next_ready();
  if (first.fibre == nullptr) first.fibre = core_.fibres.take();
  if (first.fibre == nullptr) throw std::bad_alloc();
  enter(first);
  switch_context(home_, first.fibre->context);
  core_.current = nullptr;
  return outcome_;
}

void Block::drop_threads() {
  if (live_ == 0) return;
  for (Thread& thread : threads_) {
    if (thread.fibre == nullptr) continue;
    thread.fibre->restart();
    core_.fibres.give(std::exchange(thread.fibre, nullptr));
  }
  live_ = 0;
}

void Block::stop() {
  judge_stores();
  outcome_ = BlockOutcome::Stopped;
  switch_context(abandoned_, home_);
  __builtin_unreachable();
}

inline void Block::enter(Thread& thread) {
  running = thread.fibre->thread = &thread;
  std::memcpy(position_->thread, thread.position, sizeof thread.position);
}

/// Takes a ready lane of the current wave, which must have one.
inline Thread* Block::next_ready() {
  Wave& wave = waves_[current_wave_];
  const unsigned lane =
      (std::countr_zero(std::rotr(wave.ready, static_cast<int>(first_lane_))) + first_lane_) % 64;
  wave.ready &= ~(LaneMask{1} << lane);
  const unsigned index = current_wave_ << wave_shift | lane;
  Thread& thread = threads_[index];
  if (thread.fibre == nullptr) start_thread(thread, index);
  return &thread;
}

// A wave runs as far as it can before the next one does, which keeps its stacks in the cache.
Thread* Block::next_thread() {
  while (live_ > 0) {
    unsigned polling = 0;
    for (std::size_t tried = 0; tried < waves_.size(); ++tried) {
      Wave& wave = waves_[current_wave_];
      if (wave.ready == 0 && wave.waiting != 0) resolve(wave);
      if (wave.ready != 0) return next_ready();
      polling += wave.polling != 0 ? std::popcount(wave.polling) : 0;
      const unsigned stride = (schedule_ & 64) != 0 ? 1 : waves_.size() - 1;
      current_wave_ = (current_wave_ + stride) % waves_.size();
    }
    if (polling == 0) {
      release_barrier();
      continue;
    }
    for (Wave& wave : waves_) wave.ready = std::exchange(wave.polling, 0);
    if (!speculating && (idle_yields > 8 + 2 * polling || yields_ > kYieldsPerTurn)) {
      was_suspended_ = true;
      outcome_ = BlockOutcome::Waiting;
      return nullptr;
    }
  }
  outcome_ = BlockOutcome::Finished;
  return nullptr;
}

inline void Block::switch_from(Fibre& fibre, Thread* next) {
  if (next == nullptr) return switch_context(fibre.context, home_);
  if (next->fibre == nullptr) next->fibre = core_.fibres.take();
  if (next->fibre == nullptr) [[unlikely]] {
    FindingBuilder(*running, Site::None).unsupported("more waiting threads than the host has stacks for");
  }
  enter(*next);
  if (next->fibre != &fibre) switch_context(fibre.context, next->fibre->context);
}

void Block::exit(Thread& thread) {
  judge_stores();
  Wave& own = waves_[current_wave_];
  own.live &= ~(LaneMask{1} << lane_of(thread));
  --live_;
  Thread* next = own.ready != 0 ? next_ready() : next_thread();
  Fibre& fibre = *std::exchange(thread.fibre, nullptr);
  // Most threads never wait, and then one fibre runs them all with no switch.
  if (next != nullptr && next->fibre == nullptr) {
    next->fibre = &fibre;
    return enter(*next);
  }
  core_.fibres.give(&fibre);
  switch_from(fibre, next);
}

void Block::yield(ThreadState& thread) {
  judge_stores();
  waves_[current_wave_].polling |= LaneMask{1} << lane_of(thread);
  ++idle_yields;
  ++yields_;
  switch_from(*static_cast<Thread&>(thread).fibre, next_thread());
}

std::uint64_t Block::wave_operation(Thread& thread) {
  Wave& wave = waves_[current_wave_];
  wave.waiting |= LaneMask{1} << lane_of(thread);
  switch_from(*thread.fibre, wave.ready != 0 ? next_ready() : next_thread());
  thread.history.note_sync(thread.wait.site);
  return thread.request.value;
}

std::uint32_t Block::barrier(Thread& thread, BarrierKind kind, bool vote) {
  if (at_barrier_++ == 0) first_at_barrier_ = &thread;
  barrier_kind_ = kind;
  const Thread& first = *first_at_barrier_;
  if (first.wait.calls != thread.wait.calls && !at_same_call(first, thread)) [[unlikely]] {
    report_other_barrier(thread, first);
  }
  votes_ += vote ? 1 : 0;
  switch_from(*thread.fibre, waves_[current_wave_].ready != 0 ? next_ready() : next_thread());
  thread.history.note_sync(thread.wait.site);
  return barrier_result_;
}

void Block::report_other_barrier(Thread& thread, const Thread& first) {
  FindingBuilder report(thread, thread.wait.site);
  if (!report.should_report(FindingKind::Barrier, first.wait.site)) return;
  report.fatal("threads wait at different barriers",
               text("%s waits at %s while thread %s waits at %s", report.block_and_thread().c_str(),
                    report.lines().c_str(), report.thread_name(first.index()).c_str(),
                    report.lines_of(trace_of(first)).c_str()));
}

void Block::release_barrier() {
  pass_barrier(barrier_kind_);
  barrier_result_ = std::exchange(votes_, 0);
  at_barrier_ = 0;
  for (Wave& wave : waves_) wave.ready = wave.live;
}

}  // namespace kg::sim
