#include "emu/ptx/cluster.hpp"

#include <kernelgate/generator.hpp>

#include "emu/common/float_environment.hpp"

namespace kg::ptx {
namespace {

struct StopCluster {};

/// After the last shared variable, for an access out of bounds that is waived or followed.
constexpr U32 kSharedMargin = 4096;
/// A cluster makes way for others after this many rounds in which a warp polled global memory in vain.
constexpr int kVainRoundsPerTurn = 4;
/// So many such turns in all clusters together, with nothing changed, are a deadlock. A loop may be counting
/// towards a timeout, so this is generous.
constexpr I64 kMostIdleTurns = 1 << 15, kIdleTurnsPerCluster = 8;
/// The same for rounds in which warps only poll shared memory.
constexpr int kMostIdleRounds = 1 << 16;

}  // namespace

void Cluster::lay_out_shared_memory() {
  constexpr Address kPage = device::ShadowPage::kBytes;
  const Kernel& kernel = *dispatch().code;
  shared_stride =
      round_up<U32>(kernel.dynamic_shared_offset + dispatch().shared_bytes + kSharedMargin, kPage);
  if (const std::size_t bytes = blocks.size() * shared_stride + 2 * kPage; bytes > storage_bytes_)
    storage_ = std::make_unique_for_overwrite<U8[]>(storage_bytes_ = bytes);
  for (Block& block : blocks) {
    block.shared = round_up(reinterpret_cast<Address>(storage_.get()), kPage) + block.rank * shared_stride;
    const auto add = [&](const std::string& name, U32 offset, U64 bytes) {
      block.variables.emplace_back(name, block.shared + offset, bytes, device::Region::Kind::Shared);
    };
    for (const SharedVariable& variable : kernel.shared_variables)
      add(variable.name, variable.offset, variable.bytes);
    if (dispatch().shared_bytes != 0 || block.variables.empty() || kernel.uses_dynamic_shared)
      add(kernel.dynamic_shared_name, kernel.dynamic_shared_offset, dispatch().shared_bytes);
  }
}

void Cluster::join(device::LaunchState& joined, Grid& grid) {
  BlockState::join(joined);
  grid_ = &grid;
  grid.first_block = joined.first_block;
  const unsigned per_block = dispatch().thread_stride() / kLanes;
  warp_count_ = per_block * dispatch().cluster_size();
  while (warps_.size() < warp_count_) warps_.push_back(std::make_unique<Warp>());
  prepare_threads(
      [&](std::size_t i) -> device::ThreadState& { return warps_[i / kLanes]->threads[i % kLanes]; });

  blocks = std::vector<Block>(dispatch().cluster_size());
  for (unsigned rank = 0; rank < blocks.size(); ++rank) {
    blocks[rank].rank = rank;
    blocks[rank].warps = std::span(warps_).subspan(rank * per_block, per_block);
  }
  for (unsigned i = 0; i < warp_count_; ++i) warps_[i]->join(*this, blocks[i / per_block], i);
  lay_out_shared_memory();
}

void Cluster::on_start(U64 number) {
  forget_partial_order();
  wait_for_earlier_launch();
  if (const auto& earlier = dispatch().overlapped) {
    if (earlier->lets_dependents_start)
      first_id_of_launch = earlier->first_block << device::AccessRecord::kBlockShift;
    late_writes = earlier->late_writes;
  }
  for (Block& block : blocks) {
    block.index = dispatch().block_index(number, block.rank);
    block.live_warps = block.warps.size();
    std::ranges::fill(block.barriers, Barrier{});
    block.mbarriers.clear();
    block.warpgroups.clear();
  }
  live_warps = warp_count_;
  barrier = {};
  checked = {};
  undefined_shared.clear();
  unwritten_reads.clear();
  for (unsigned i = 0; i < warp_count_; ++i) warps_[i]->start();
  if (!speculating) launch->idle_polls = 0;
}

device::BlockOutcome Cluster::resume() try {
  const DefaultFloatEnvironment environment;
  // The seed picks the warp that goes first, and the direction.
  const U64 bits = random_bits(launch->watch.seed, number());
  const unsigned first = (bits >> 1) % warp_count_, step = (bits & 1) != 0 ? 1 : warp_count_ - 1;
  for (int vain_rounds = 0, idle_rounds = 0; live_warps != 0;) {
    round = {};
    for (unsigned i = 0; i < warp_count_; ++i) warps_[(first + i * step) % warp_count_]->run();
    if (round.has_worked && !speculating) launch->idle_polls = 0;

    if (round.polls_global != nullptr) {
      if (++vain_rounds < kVainRoundsPerTurn || live_warps == 0) continue;
      require_other_blocks();
      const auto resident = static_cast<I64>(std::min(launch->started_blocks, dispatch().resident_blocks));
      if (++launch->idle_polls > kMostIdleTurns + kIdleTurnsPerCluster * resident)
        report_endless_poll(*round.polls_global);
      return device::BlockOutcome::Waiting;
    }
    idle_rounds = round.has_moved || round.has_worked ? 0 : idle_rounds + 1;
    if (idle_rounds != 0 && round.polls_shared == nullptr) report_deadlock(*this);
    if (idle_rounds >= kMostIdleRounds) report_endless_poll(*round.polls_shared);
  }
  return device::BlockOutcome::Finished;
} catch (const StopCluster&) {
  return device::BlockOutcome::Stopped;
}

void Cluster::stop() { throw StopCluster{}; }

void Cluster::note_exit(Warp& warp) {
  round.has_moved = true;
  if (warp.live == 0) {
    --warp.block->live_warps;
    --live_warps;
  }
  open_barriers_after_exit(warp);
}

device::Trace Cluster::trace(const device::ThreadState& thread, Site site) {
  device::Trace made = device::Trace::of(*launch->config.program, site);
  const Frame* frame = warps_[thread.index() / kLanes]->frame;
  for (; frame->call != nullptr && made.depth < device::Trace::kMostSites; frame = frame->caller)
    made.sites[made.depth++] = frame->call->site;
  return made;
}

device::Region* Cluster::shared_near(device::ThreadState&, Address at, Site) {
  return at - blocks.front().shared < blocks.size() * shared_stride ? &block_holding(at).variable_near(at)
                                                                    : nullptr;
}

}  // namespace kg::ptx
