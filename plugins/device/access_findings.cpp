#include "device/access_findings.hpp"

#include "device/finding_builder.hpp"
#include "device/text.hpp"

namespace kg::device {
namespace {

bool is_write(AccessKind kind) { return kind > AccessKind::AtomicRead; }

const char* verb(AccessKind kind) {
  constexpr const char* kVerbs[] = {"read", "read atomically", "changed atomically",
                                    "changed by an atomic of block scope", "written"};
  return kVerbs[static_cast<int>(kind)];
}

std::string done_by(const FindingBuilder& report, AccessKind kind) {
  return text("%s by %s at %s", verb(kind), report.block_and_thread().c_str(), report.lines().c_str());
}

MissingSync missing_between(const AccessRecord& earlier, const ThreadState& thread, bool shared) {
  BlockState& block = *thread.block;
  if (earlier.block() != block.serial()) {
    HappensBefore& order = block.launch->happens_before;
    if (!order.covers(thread.history.acquired, earlier)) return MissingSync::FenceAndAtomic;
    const bool needs_write_back =
        block.launch->config.needs_write_back && earlier.kind() == AccessKind::Write;
    return order.covers(thread.history.acquired, earlier, needs_write_back) ? MissingSync::ReadersFence
                                                                            : MissingSync::WriteBack;
  }
  if ((earlier.thread() ^ thread.index()) >> block.wave_shift == 0)
    return block.in_lockstep ? MissingSync::OneInstruction : MissingSync::WaveSync;
  if (earlier.clock >= block.bare_barrier_clock) return MissingSync::Barrier;
  if (!block.in_lockstep) return MissingSync::BarriersFences;
  return block.bare_barrier_orders(earlier, thread, shared, false) ? MissingSync::InvalidateAtBarrier
                                                                   : MissingSync::WaitAtBarrier;
}

const char* describe(MissingSync missing) {
  switch (missing) {
    case MissingSync::WaveSync:
      return "no __syncwarp or barrier between";
    case MissingSync::OneInstruction:
      return "different values in one instruction";
    case MissingSync::WaitAtBarrier:
      return "an s_barrier between, at which the first was still in flight; use __syncthreads, or wait for "
             "it before the barrier. If it is a __syncthreads at the top of a loop, the compiler dropped its "
             "wait: put one before the loop and one at its end instead";
    case MissingSync::InvalidateAtBarrier:
      return "no cache invalidate after the s_barrier between, so this read may come from a stale line; use "
             "__syncthreads";
    case MissingSync::WriteBack:
      return "no write-back of the writer's L2 cache before its atomic; put a __threadfence there";
    case MissingSync::Barrier:
      return "no barrier between";
    case MissingSync::BarriersFences:
      return "only s_barrier between, which orders no memory by itself; use __syncthreads, or put a release "
             "fence before it and an acquire fence after it";
    case MissingSync::FenceAndAtomic:
      return "no fence and atomic between";
    case MissingSync::ReadersFence:
      return "no __threadfence after the reader's atomic; on an AMD GPU this read may come from a stale "
             "cache line";
  }
  return "";
}

void add_race(const Access& access, const Trace& trace, AccessKind kind, const Region& region,
              const AccessRecord& earlier, MissingSync missing) {
  BlockState& block = *access.thread.block;
  FindingBuilder report(access.thread, trace);
  const bool is_new = report.should_report(FindingKind::Race, earlier.site, &region, access.at);
  const Site read_site = !is_write(kind)             ? access.site
                         : !is_write(earlier.kind()) ? earlier.site
                                                     : Site::None;
  const bool against_atomic =
      read_site != Site::None && kind != AccessKind::Write && earlier.kind() != AccessKind::Write;
  if (!against_atomic) block.launch->racing_reads.insert(read_site);
  if (!is_new) return;

  PendingFinding& pending = report.add(
      region.kind == Region::Kind::Shared ? "race in shared memory" : "race in global memory",
      text("%s is %s by %s at %s and %s, with %s", report.element(region, access.at, access.bytes).c_str(),
           verb(earlier.kind()), report.block_and_thread(earlier).c_str(),
           report.lines_at(earlier.site).c_str(), done_by(report, kind).c_str(), describe(missing)));
  pending.read_site = read_site;
  pending.against_atomic = against_atomic;
  if (missing == MissingSync::ReadersFence) return;
  // The place is the write, and the plain one of two, whichever side the schedule ran first.
  if (kind >= earlier.kind()) return;
  report.place(pending.finding, Trace::of(*block.launch->config.program, earlier.site));
}

}  // namespace

void report_out_of_bounds(const Access& access, AccessKind kind, const Region* near) {
  LaunchState& launch = *access.thread.block->launch;
  // Naming an allocation changes it, so no other core may be running.
  if (launch.speculation != nullptr) access.thread.block->stop();
  std::string what;
  if (near != nullptr) {
    launch.memory.name_origin(*near);
    what = near->overrun_at(access.at, access.bytes);
  } else {
    std::tie(what, near) = launch.memory.explain(launch.watch, access.at, access.bytes);
  }
  // A waiver reaches only as far as the margins that every buffer has.
  constexpr std::uint64_t kWaivable = 2048;
  const bool close = near != nullptr && near->distance(access.at) + access.bytes < kWaivable;
  FindingBuilder report(access.thread, access.site);
  if (!close) report.cannot_be_waived(FindingKind::Bounds);
  if (close && !report.should_report(FindingKind::Bounds, Site::None, near, access.at)) return;
  report.fatal(is_write(kind) ? "write out of bounds" : "read out of bounds",
               what + ", " + done_by(report, kind));
}

void report_misaligned(const Access& access, std::uint64_t alignment, const Region* region) {
  FindingBuilder report(access.thread, access.site);
  if (!report.should_report(FindingKind::Alignment, Site::None, region, access.at)) return;
  const std::string what =
      region != nullptr ? report.element(*region, access.at, access.bytes) : "an address";
  report.fatal(
      "misaligned access",
      text("%s is %lu bytes past a multiple of %lu, and is used as a type of that alignment by %s at %s",
           what.c_str(), access.at % alignment, alignment, report.block_and_thread().c_str(),
           report.lines().c_str()));
}

void report_forbidden_write(const Access& access, const Region& region, bool padding) {
  FindingBuilder report(access.thread, access.site);
  if (!report.should_report(FindingKind::Bounds, Site::None, &region, access.at)) return;
  const char* why = padding ? " lies in the padding after its row, " : " is read-only, ";
  report.fatal(padding ? "write out of bounds" : "write to an input",
               report.element(region, access.at, access.bytes) + why + done_by(report, AccessKind::Write));
}

void report_unwritten(const Access& access, const Region& region, const std::string& sequel) {
  FindingBuilder report(access.thread, access.site);
  if (!report.should_report(FindingKind::Uninitialised, Site::None, &region, access.at)) return;
  report
      .add("read of memory never written", report.element(region, access.at, access.bytes) +
                                               " was never written, " + done_by(report, AccessKind::Read) +
                                               sequel)
      .read_site = access.site;
}

void report_race(const Access& access, AccessKind kind, const Region& region, const AccessRecord& earlier) {
  BlockState& block = *access.thread.block;
  if (block.excuses_race(access, kind, earlier)) return;
  const bool shared = region.kind == Region::Kind::Shared;
  // Triton has every thread that holds a value store it, and their roundings may differ.
  const bool is_replica = kind == AccessKind::Write && earlier.kind() == kind && earlier.site == access.site;
  if (shared && is_replica && block.launch->watch.is_of_triton) return;
  const MissingSync missing = missing_between(block.completed(earlier), access.thread, shared);
  // Triton's branches are uniform, so a warp never splits, and its accesses keep their order.
  if (!shared && missing == MissingSync::WaveSync && earlier.site != access.site &&
      block.launch->watch.is_of_triton)
    return;
  const AccessRecord now{access.thread.id | static_cast<std::uint64_t>(kind), block.clock, access.site};
  const auto& [read, write] = kind == AccessKind::Read ? std::tie(now, earlier) : std::tie(earlier, now);
  const bool is_plain = read.kind() == AccessKind::Read && write.kind() == AccessKind::Write;
  if (!shared && is_plain && block.hold({read, write, access.at, access.bytes, &region, missing})) return;
  add_race(access, block.trace(access.thread, access.site), kind, region, earlier, missing);
}

void report_unordered_stores(const Access& access, const Trace& trace, const Region& region,
                             const AccessRecord& earlier, bool is_same_value) {
  if (!is_same_value) {
    const MissingSync missing = missing_between(earlier, access.thread, region.kind == Region::Kind::Shared);
    return add_race(access, trace, AccessKind::Write, region, earlier, missing);
  }
  FindingBuilder report(access.thread, trace);
  if (!report.should_report(FindingKind::SameValue, earlier.site, &region, access.at)) return;
  // It names no thread and no element, so that it reads alike in every case.
  report.note("stores of one same value",
              text("threads store one same value to %s at %s, with nothing to order them",
                   region.name_at(access.at).c_str(), report.lines().c_str()));
}

void report_held_race(ThreadState& reader, const HeldRace& race) {
  add_race({reader, race.at, race.bytes, race.read.site}, reader.block->trace(reader, race.read.site),
           AccessKind::Read, *race.region, race.write, race.missing);
}

}  // namespace kg::device
