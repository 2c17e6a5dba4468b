// The findings about a cluster that cannot go on.
#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/mbarriers.hpp"

namespace kg::ptx {
namespace {

using device::FindingKind;
using device::text;

/// Makes the path the running one, so that a finding has its calls.
device::FindingBuilder report_on(Warp& warp, const Path& path) {
  warp.use_frame(path.frame);
  warp.lanes = path.lanes;
  return warp.report(*path.pc);
}

[[noreturn]] void report_missing_lanes(Warp& warp, const Path& path) {
  device::FindingBuilder report = report_on(warp, path);
  const bool has_mask = path.pc->execute == converge_lanes;
  const Lanes mask = has_mask ? warp.first_value(path.pc->source(0)) : kAllLanes;
  const auto is_awaited = [&](const Path& other) { return &other != &path && (other.lanes & mask) != 0; };
  const auto other = std::ranges::find_if(warp.paths, is_awaited);
  const std::string elsewhere = other == warp.paths.end()
                                    ? ""
                                    : text("; lane %d waits at %s", std::countr_zero(other->lanes & mask),
                                           report.lines_at(other->pc->site).c_str());
  report.cannot_be_waived(FindingKind::Mask);
  report.fatal(
      "lanes of a mask never arrive",
      text("%s waits at %s in %s for the lanes 0x%08x%s", report.block_and_thread().c_str(),
           report.lines().c_str(), warp.module().opcode_at(path.pc->site).c_str(), mask, elsewhere.c_str()));
}

}  // namespace

void report_deadlock(Cluster& cluster) {
  Warp* waiting = nullptr;
  for (Block& block : cluster.blocks) {
    for (const std::unique_ptr<Warp>& warp : block.warps) {
      for (const Path& path : warp->paths) {
        if (path.pc->execute == converge_lanes || path.pc->execute == converge_whole_warp)
          report_missing_lanes(*warp, path);
        if (waiting == nullptr) waiting = warp.get();
      }
    }
  }
  const Path& path = waiting->paths.front();
  device::FindingBuilder report = report_on(*waiting, path);
  const std::string barrier = describe_barrier_wait(*waiting, *path.pc);
  report.cannot_be_waived(barrier.empty() ? FindingKind::Hang : FindingKind::Barrier);
  if (barrier.empty()) report.hang("waits for a wgmma that another warp of its warpgroup never starts");
  report.fatal("a barrier never opens", text("%s waits at %s for %s", report.block_and_thread().c_str(),
                                             report.lines().c_str(), barrier.c_str()));
}

void report_endless_poll(Warp& warp) {
  device::LaunchState& launch = warp.launch();
  device::FindingBuilder report(warp.threads[warp.live != 0 ? std::countr_zero(warp.live) : 0],
                                warp.progress.last_poll);
  if (warp.progress.awaited_mbarrier != 0) {
    report.cannot_be_waived(FindingKind::Hang);
    report.fatal("an mbarrier never completes",
                 text("%s waits at %s for %s", report.block_and_thread().c_str(), report.lines().c_str(),
                      describe_mbarrier(warp, report, warp.progress.awaited_mbarrier).c_str()));
  }
  launch.idle_polls = 0;
  if (!report.should_report(FindingKind::Hang)) return;
  const U64 clusters = launch.config.cluster_count(), size = launch.config.cluster_size();
  if (launch.started_blocks == clusters || warp.cluster->round.polls_global == nullptr)
    report.hang("waits for a change that no running thread makes");
  report.hang(
      text("waits for a change that no running thread makes; only %lu of the %lu blocks can be resident at "
           "once, so it may be waiting for one that cannot start",
           launch.config.resident_blocks * size, clusters * size));
}

}  // namespace kg::ptx
