#include "device/scheduler.hpp"

#include <chrono>
#include <kernelgate/generator.hpp>
#include <kernelgate/parallel.hpp>
#include <numbers>
#include <numeric>

#include "device/traced_program.hpp"

namespace kg::device {
namespace {

/// Blocks start roughly in order, as on a GPU, and in the seed's order within each window of this many.
constexpr std::uint64_t kWindow = 8;
constexpr std::size_t kMostResidentBlocks = 256;
/// A shorter launch would spend more on waking cores and copying pages than it saves.
constexpr std::chrono::milliseconds kWorthSharing{30};

/// The number of the block that starts at a given turn.
std::uint64_t block_at(const LaunchState& launch, std::uint64_t turn) {
  const std::uint64_t first = turn - turn % kWindow;
  const std::uint64_t count = std::min(kWindow, launch.config.cluster_count() - first);
  const std::uint64_t bits = random_bits(launch.watch.seed, first);
  const std::uint64_t step = (bits & 1) != 0 ? turn - first : count - (turn - first);
  return first + (step + (bits >> 1) % kWindow) % count;
}

bool is_too_large_to_run(const LaunchState& launch) {
  const LaunchConfig& config = launch.config;
  if (const auto& counted = launch.watch.counted)
    return !counted->is_whole && config.cluster_count() > CostCounter::kLeastBlocks;
  return launch.watch.sampled && config.cluster_count() > SampledCall::kBlocks &&
         config.block_count() > SampledCall::kMostThreadsOfWholeLaunch / config.thread_count();
}

/// Steps of about the golden ratio, so that however early they end, the blocks lie evenly over the grid.
std::uint64_t counted_block_at(const LaunchState& launch, std::uint64_t turn) {
  const std::uint64_t count = launch.config.cluster_count();
  auto step = static_cast<std::uint64_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(step, count) != 1) ++step;
  return (count / 2 + turn * step) % count;
}

constexpr std::uint64_t kAtEachEnd = 4;

/// Of a sample: the last block and the first, by turns with their neighbours, and then any others.
std::uint64_t sampled_block_at(const LaunchState& launch, std::uint64_t turn) {
  if (launch.counter != nullptr) return counted_block_at(launch, turn);
  const std::uint64_t count = launch.config.cluster_count();
  if (turn < 2 * kAtEachEnd) return turn % 2 == 0 ? count - 1 - turn / 2 : turn / 2;
  return kAtEachEnd + permuted(launch.watch.seed, turn - 2 * kAtEachEnd, count - 2 * kAtEachEnd);
}

/// Of the whole launch, if each block is like this one. A thread costs as much as a few accesses to start.
LaunchEstimate estimate_from(const BlockState& block) {
  constexpr double kPerThread = 8;
  const LaunchConfig& config = block.launch->config;
  return {(block.launch->step_limit - block.steps_left + kPerThread * config.thread_count()) *
              config.cluster_count(),
          static_cast<double>(block.bytes_of_recent_regions())};
}

/// Runs the remaining blocks as a Speculation. Returns false if that failed and was undone.
bool run_on_all_cores(LaunchState& launch, Executor& executor, std::uint64_t first_turn) {
  const std::int64_t cores = std::min(host_cores(), executor.most_cores());
  const std::uint64_t count = launch.config.cluster_count();
  const std::uint64_t chunk = std::max<std::uint64_t>((count - first_turn) / (16 * cores), 1);
  Speculation attempt;
  launch.speculation = &attempt;
  std::atomic<std::uint64_t> next = first_turn;
  parallel_for(cores, 1, [&](std::int64_t core, std::int64_t) {
    executor.bind_to_core(core);
    BlockState& block = executor.take_block(core, launch);
    for (std::uint64_t first = 0; !attempt.failed && (first = next.fetch_add(chunk)) < count;) {
      for (std::uint64_t turn = first; turn < std::min(first + chunk, count) && !attempt.failed; ++turn) {
        block.start(block_at(launch, turn));
        if (block.resume() != BlockOutcome::Finished) attempt.failed = true;
      }
    }
    executor.give_back(core, block);
  });
  executor.bind_to_core(0);
  launch.speculation = nullptr;
  if (attempt.failed) attempt.undo();
  return !attempt.failed;
}

}  // namespace

void run_grid(LaunchState& launch, Executor& executor) {
  const auto began = std::chrono::steady_clock::now();
  std::optional<SampledCall>& sampled = launch.watch.sampled;
  const bool is_spread = launch.is_sample = is_too_large_to_run(launch);
  const std::uint64_t sample_size =
      launch.counter != nullptr ? CostCounter::kMostBlocks : SampledCall::kBlocks;
  std::uint64_t count =
      is_spread ? std::min(sample_size, launch.config.cluster_count()) : launch.config.cluster_count();
  const std::size_t most_waiting =
      launch.config.resident_blocks != 0
          ? launch.config.resident_blocks
          : std::min(kMostResidentBlocks, kMostResidentThreads / launch.config.thread_count());
  executor.bind_to_core(0);
  std::deque<BlockState*> waiting;
  std::size_t worth_retrying = 0;
  // The host fills the tensors of a sampled call from one thread.
  std::uint64_t next_estimate = sampled ? UINT64_MAX : 1;
  bool is_admitted = !launch.watch.may_go_on;
  // A launch that began in order and has used too much memory goes on to its last blocks.
  bool has_skipped_to_end = false;
  // A card gives its last free places to the lowest blocks, so a shuffle must not decide which of them get
  // one.
  bool keeps_order = false;

  for (std::uint64_t turn = 0; !launch.watch.stopped && (turn < count || !waiting.empty());) {
    if (turn == next_estimate && turn + 1 < count && waiting.empty() && !launch.order_matters) {
      next_estimate *= 2;
      const auto spent = std::chrono::steady_clock::now() - began;
      if (spent > kWorthSharing / 8 && spent / turn * (count - turn) > kWorthSharing && host_cores() > 1) {
        if (run_on_all_cores(launch, executor, turn)) return;
        launch.order_matters = true;
      }
    }
    BlockState* block = nullptr;
    if (!waiting.empty() && (worth_retrying > 0 || turn == count || waiting.size() >= most_waiting)) {
      block = waiting.front();
      waiting.pop_front();
      worth_retrying -= worth_retrying > 0 ? 1 : 0;
    } else {
      if (turn % kWindow == 0) keeps_order = waiting.size() + kWindow > most_waiting;
      block = &executor.take_block(0, launch);
      block->start(has_skipped_to_end ? launch.config.cluster_count() - (count - turn)
                   : is_spread        ? sampled_block_at(launch, turn)
                   : keeps_order      ? turn
                                      : block_at(launch, turn));
      launch.started_blocks = ++turn;
    }
    const BlockOutcome outcome = block->resume();
    notes_comparisons = 0;
    if (outcome == BlockOutcome::Waiting) {
      waiting.push_back(block);
      continue;
    }
    launch.watch.stopped = outcome == BlockOutcome::Stopped;
    if (!std::exchange(is_admitted, true) && !launch.watch.stopped)
      launch.watch.stopped = !launch.watch.may_go_on(estimate_from(*block));
    if (sampled) {
      sampled->steps += launch.step_limit - block->steps_left;
      const bool has_enough = launch.counter == nullptr ? sampled->is_spent()
                                                        : is_spread && launch.counter->has_enough_after(turn);
      if (has_enough && !launch.needs_every_block && !has_skipped_to_end) {
        has_skipped_to_end = !is_spread && turn + kWindow + kAtEachEnd <= count;
        count = turn + (has_skipped_to_end ? kAtEachEnd : 0);
      }
    }
    executor.give_back(0, *block);
    worth_retrying = waiting.size();
    launch.idle_polls = 0;
  }
  for (BlockState* block : waiting) executor.give_back(0, *block);
  if (sampled && count < launch.config.cluster_count()) {
    sampled->sample = {launch.config.cluster_count(), count, is_spread ? 1U : 0U};
    sampled->first_block = launch.first_block;
  }
}

}  // namespace kg::device
