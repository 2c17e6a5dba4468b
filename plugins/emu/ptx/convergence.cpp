// How the lanes of a warp wait for each other.
#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

using device::FindingKind;
using device::text;

Lanes lanes_with_mask(const Warp& warp, const Instruction& instruction, Lanes mask) {
  const U32* const masks = warp.values(instruction.source(0));
  return lanes_where([&](U32 lane) { return masks[lane] == mask; });
}

void report_mask(Warp& warp, const Instruction& instruction, Lanes about, const char* title,
                 const std::string& what) {
  device::FindingBuilder report(warp.threads[std::countr_zero(about)], instruction.site);
  if (!report.should_report(FindingKind::Mask)) return;
  report.add(title,
             text("%s at %s %s", report.block_and_thread().c_str(), report.lines().c_str(), what.c_str()));
}

/// The lanes of a mask may meet at different instructions of one kind. If the others are all waiting at such,
/// this executes the instruction of each, and returns true.
bool meet_across_paths(Warp& warp, const Instruction& instruction, Lanes group, Lanes mask) {
  Frame* const own_frame = warp.frame;
  std::vector<Path> meeting = {{&instruction, own_frame, group}};
  Lanes present = group;
  for (const Path& path : warp.paths) {
    if (path.pc->execute != converge_lanes || path.pc[1].execute != (&instruction)[1].execute) continue;
    warp.use_frame(path.frame);
    const Lanes lanes = path.lanes & mask & lanes_with_mask(warp, *path.pc, mask);
    if (lanes != 0) meeting.push_back({path.pc, path.frame, lanes});
    present |= lanes;
  }
  warp.use_frame(own_frame);
  if (present != (mask & warp.live)) return false;

  alignas(32) Row brought[2];
  for (const Path& path : meeting) {
    warp.use_frame(path.frame);
    const Operand value = path.pc[1].source(0);
    if (value.is_wide())
      Warp::write_some(reinterpret_cast<U64*>(brought), warp.values<U64>(value), path.lanes);
    if (!value.is_wide()) Warp::write_some(brought[0].lanes, warp.values(value), path.lanes);
  }
  for (Path& path : warp.paths) path.lanes &= ~present;
  std::erase_if(warp.paths, [](const Path& path) { return path.lanes == 0; });
  warp.gathered = brought;
  for (const Path& path : meeting) {
    warp.use_frame(path.frame);
    warp.lanes = path.lanes;
    execute_with_checks(warp, path.pc[1]);
    warp.add_path({path.pc + 2, path.frame, path.lanes});
  }
  warp.gathered = nullptr;
  warp.use_frame(own_frame);
  warp.active &= ~group;
  warp.cluster->round.has_moved = true;
  return true;
}

}  // namespace

void converge_lanes(Warp& warp, const Instruction& instruction) {
  const Lanes arrived = warp.active;
  for (Lanes rest = arrived; rest != 0;) {
    const Lanes mask = warp.values(instruction.source(0))[std::countr_zero(rest)];
    const Lanes group = rest & lanes_with_mask(warp, instruction, mask);
    const Lanes missing = mask & warp.live & ~group;
    rest &= ~group;
    if ((group & ~mask) != 0) {
      report_mask(warp, instruction, group & ~mask, "a lane is not in its own mask",
                  text("takes part in a warp operation with the mask 0x%08x", mask));
    } else if ((missing & arrived) != 0) {
      report_mask(warp, instruction, group, "lanes disagree about a mask",
                  text("has the mask 0x%08x, which names lane %d, whose own mask is another", mask,
                       std::countr_zero(missing & arrived)));
    } else if (missing != 0) {
      warp.hold(meet_across_paths(warp, instruction, group, mask) ? 0 : group, instruction);
    }
  }
}

void converge_whole_warp(Warp& warp, const Instruction& instruction) {
  if (warp.active != warp.live) warp.hold(warp.active, instruction);
}

}  // namespace kg::ptx
