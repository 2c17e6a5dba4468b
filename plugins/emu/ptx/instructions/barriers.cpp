// The barriers of a block, and that of a cluster. A warp arrives once all its lanes that have not exited
// have.
#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/families.hpp"

namespace kg::ptx {
namespace {

using device::FindingKind;
using device::text;

constexpr unsigned kClusterBarrier = Warp::kBarriers;

/// In Modifiers::value of an arrival.
constexpr U32 kWaits = 1, kIsAligned = 2, kHasCount = 4;

void open_if_full(Cluster& cluster, Block& block, unsigned id) {
  Barrier& barrier = block.barriers[id];
  const U32 all = block.warps.size() * kLanes, expected = barrier.expected_threads.value_or(all);
  if (barrier.arrived_warps == 0 ||
      barrier.arrived_warps * kLanes < (expected == all ? block.live_warps * kLanes : expected))
    return;

  const bool is_whole = expected == all && cluster.blocks.size() == 1 &&
                        std::popcount(barrier.warps_that_wait) == static_cast<int>(block.live_warps);
  if (is_whole) cluster.pass_whole_barrier();
  for_lanes(barrier.warps_that_wait, [&](unsigned number) {
    Warp& warp = *block.warps[number];
    if (!is_whole) cluster.pass(barrier.point, warp.index, warp.live);
    warp.progress.held[id] = 0;
    warp.progress.votes = barrier.votes;
    warp.progress.voters = barrier.voters;
  });
  // Only the room for the clocks is kept.
  barrier.point.clocks.clear();
  barrier = {.point = {std::move(barrier.point.clocks)}};
}

void open_cluster_barrier_if_full(Cluster& cluster) {
  if (cluster.barrier.arrived_warps == 0 || cluster.barrier.arrived_warps < cluster.live_warps) return;
  cluster.barrier.arrived_warps = 0;
  cluster.barrier.completed = cluster.barrier.current;
  for (Block& block : cluster.blocks) {
    for (const std::unique_ptr<Warp>& warp : block.warps) {
      warp->progress.held[kClusterBarrier] = 0;
      warp->progress.is_in_cluster_barrier = false;
    }
  }
}

void count_warp_if_whole(Warp& warp, unsigned id) {
  Cluster& cluster = *warp.cluster;
  Lanes& arrived = warp.progress.arrived[id];
  if (arrived == 0 || (warp.live & ~arrived) != 0) return;
  arrived = 0;
  warp.progress.aligned_barrier = Site::None;
  cluster.round.has_moved = true;
  if (id == kClusterBarrier) {
    cluster.arrive_at(cluster.barrier.current, warp.index, warp.live);
    warp.progress.is_in_cluster_barrier = true;
    ++cluster.barrier.arrived_warps;
    return open_cluster_barrier_if_full(cluster);
  }
  Barrier& barrier = warp.block->barriers[id];
  if (barrier.expected_threads || cluster.blocks.size() > 1)
    cluster.arrive_at(barrier.point, warp.index, warp.live);
  if (warp.progress.held[id] != 0) barrier.warps_that_wait |= 1U << warp.index_in_block;
  ++barrier.arrived_warps;
  open_if_full(cluster, *warp.block, id);
}

void check_alignment(Warp& warp, const Instruction& instruction) {
  const Site other = std::exchange(warp.progress.aligned_barrier, instruction.site);
  if (other == Site::None || other == instruction.site) return;
  device::FindingBuilder report = warp.report(instruction);
  if (!report.should_report(FindingKind::Barrier, other)) return;
  report.add("lanes of a warp reach different barriers",
             text("%s reaches the barrier at %s, while other lanes of its warp are at that at %s",
                  report.block_and_thread().c_str(), report.lines().c_str(), report.lines_at(other).c_str()));
}

void check_operands(Warp& warp, const Instruction& instruction, U32 id, std::optional<U32> threads) {
  const auto fail = [&](const std::string& what) {
    device::FindingBuilder report = warp.report(instruction);
    report.cannot_be_waived(FindingKind::Barrier);
    report.fatal("a barrier is misused", text("%s at %s %s", report.block_and_thread().c_str(),
                                              report.lines().c_str(), what.c_str()));
  };
  if (id >= Warp::kBarriers) fail(text("names barrier %u, of 16", id));
  if (threads && (*threads == 0 || *threads % kLanes != 0))
    fail(text("waits for %u threads, which is no number of warps", *threads));
  const Barrier& barrier = warp.block->barriers[id];
  const U32 all = warp.block->warps.size() * kLanes;
  if (barrier.arrived_warps != 0 && barrier.expected_threads.value_or(all) != threads.value_or(all)) {
    fail(text("gives barrier %u a count of %u threads, while others wait there with %u", id,
              threads.value_or(all), barrier.expected_threads.value_or(all)));
  }
}

/// Sources: the barrier's number, its count of threads, and for bar.red a predicate.
void arrive(Warp& warp, const Instruction& instruction) {
  const U32 flags = instruction.modifiers.value, id = warp.first_value(instruction.source(0));
  const auto threads =
      (flags & kHasCount) != 0 ? std::optional(warp.first_value(instruction.source(1))) : std::nullopt;
  check_operands(warp, instruction, id, threads);
  if ((flags & kIsAligned) != 0) check_alignment(warp, instruction);
  Barrier& barrier = warp.block->barriers[id];
  if (threads) barrier.expected_threads = threads;
  if (instruction.source_count > 2) {
    barrier.votes += std::popcount(warp.holding(instruction.source(2)) & warp.lanes);
    barrier.voters += std::popcount(warp.lanes);
  }
  warp.progress.arrived[id] |= warp.lanes;
  if ((flags & kWaits) != 0) warp.progress.held[id] |= warp.lanes;
  count_warp_if_whole(warp, id);
}

void wait_at_barrier(Warp& warp, const Instruction& instruction) {
  const Lanes held =
      warp.active & warp.progress.held[warp.first_value(instruction.source(0)) % Warp::kBarriers];
  if (held != 0) warp.hold(held, instruction);
}

enum BarrierReduction : U8 { kCount, kEvery, kSome };

void read_votes(Warp& warp, const Instruction& instruction) {
  const U32 votes = warp.progress.votes, mode = instruction.modifiers.value;
  const bool holds = mode == kEvery ? votes == warp.progress.voters : votes != 0;
  warp.broadcast(instruction.result(), mode == kCount ? votes : holds ? kAllLanes : 0);
}

void arrive_at_cluster(Warp& warp, const Instruction&) {
  warp.progress.arrived[kClusterBarrier] |= warp.lanes;
  warp.progress.held[kClusterBarrier] |= warp.lanes;
  count_warp_if_whole(warp, kClusterBarrier);
}

void wait_for_cluster(Warp& warp, const Instruction& instruction) {
  if (const Lanes held = warp.active & warp.progress.held[kClusterBarrier]) warp.hold(held, instruction);
  if (warp.active != 0) warp.cluster->pass(warp.cluster->barrier.completed, warp.index, warp.active);
}

void decode_barrier(Decoding& d) {
  if (d.take("warp")) return decode_warp_barrier(d);
  const bool is_aligned = d.take("aligned") || d.opcode() == "bar";
  if (d.take("cluster")) {
    d.require_hopper();
    take_memory_order(d);
    d.emit_effect(d.take_one_of({"arrive", "wait"}) == 0 ? arrive_at_cluster : wait_for_cluster, {}, {},
                  kMayWait);
    return;
  }
  enum { kSync, kArrive, kReduce };
  d.take("cta");
  const int kind = d.take_one_of({"sync", "arrive", "red"});
  const std::size_t first = kind == kReduce ? 1 : 0;
  const bool has_count = d.count() == (kind == kReduce ? 4 : 2);
  Operands sources = {d.source(first, kU32), has_count ? d.source(first + 1, kU32) : d.constant(0)};
  if (kind == kReduce) sources.push_back(d.source(d.count() - 1, kPredicate));
  d.emit_effect(arrive, {}, sources, kMayWait).modifiers.value =
      (kind != kArrive ? kWaits : 0) | (is_aligned && kind != kArrive ? kIsAligned : 0) |
      (has_count ? kHasCount : 0);
  if (kind != kArrive) d.emit_effect(wait_at_barrier, {}, {sources.front()});
  if (kind != kReduce) return;
  d.take_type();
  d.emit(read_votes, {d.result(0, kB32)}, {}, {static_cast<U32>(d.take_one_of({"popc", "and", "or"}))});
}

}  // namespace

void open_barriers_after_exit(Warp& warp) {
  for (unsigned id = 0; id <= Warp::kBarriers; ++id) count_warp_if_whole(warp, id);
  if (warp.live != 0) return;
  if (warp.progress.is_in_cluster_barrier) --warp.cluster->barrier.arrived_warps;
  for (unsigned id = 0; id < Warp::kBarriers; ++id) {
    // Others take its accesses to be over, as they do where the barrier is the whole cluster's.
    if (id == 0 && warp.cluster->blocks.size() > 1)
      warp.cluster->arrive_at(warp.block->barriers[id].point, warp.index, 0);
    open_if_full(*warp.cluster, *warp.block, id);
  }
  if (warp.cluster->blocks.size() > 1) warp.cluster->arrive_at(warp.cluster->barrier.current, warp.index, 0);
  open_cluster_barrier_if_full(*warp.cluster);
}

std::string describe_barrier_wait(Warp& warp, const Instruction& instruction) {
  if (instruction.execute == wait_for_cluster)
    return text("the cluster's barrier, at which %u of %u warps have arrived",
                warp.cluster->barrier.arrived_warps, warp.cluster->live_warps);
  if (instruction.execute != wait_at_barrier) return "";
  const U32 id = warp.first_value(instruction.source(0));
  const Barrier& barrier = warp.block->barriers[id];
  return text("barrier %u, at which %u of %u threads have arrived", id, barrier.arrived_warps * kLanes,
              barrier.expected_threads.value_or(warp.block->live_warps * kLanes));
}

Family barrier_instructions() { return {{"bar", decode_barrier}, {"barrier", decode_barrier}}; }

}  // namespace kg::ptx
