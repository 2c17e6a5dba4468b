#include "device/access.hpp"

#include <utility>

#include "device/finding_builder.hpp"

namespace kg::device {
namespace {

/// A thread makes way after this many atomics, and sooner if it keeps seeing the same value.
constexpr std::uint32_t kPollsPerTurn = 64, kRepeatWeight = 16;
/// This many repeats, in all blocks together and with nothing changed, are a deadlock.
constexpr std::int64_t kMostIdlePolls = 1 << 22;

template <bool Shared>
void track_pages(const Access& access, Region& region, AccessKind kind, bool needs_value) {
  ShadowChecker<Shared> shadow(access, region);
  for (Address at = access.at, end = at + access.bytes; at < end;) {
    const std::uint64_t part = std::min(end - at, ShadowPage::kBytes - at % ShadowPage::kBytes);
    shadow.track(at, part, kind, needs_value);
    at += part;
  }
}

std::uint64_t bits_at(Address word, std::uint64_t bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, reinterpret_cast<const void*>(word), std::min(bytes, sizeof bits));
  return bits;
}

/// Lets other threads run if this one seems to be waiting for them.
void yield_if_spinning(const Access& access) {
  ThreadState& thread = access.thread;
  BlockState& block = *thread.block;
  LaunchState& launch = *block.launch;
  const auto [word, bytes, before] = block.last_atomic;
  if (word != 0 && bits_at(word, bytes) != before) {
    block.idle_yields = 0;
    if (!block.speculating) launch.idle_polls = 0;
  }
  ThreadState::History& history = thread.history;
  const bool repeats =
      history.last_atomic == access.at && history.last_atomic_bits == bits_at(access.at, access.bytes);
  if (repeats && !block.speculating && ++launch.idle_polls > kMostIdlePolls + launch.step_limit / 256) {
    FindingBuilder report(thread, access.site);
    launch.idle_polls = 0;
    if (report.should_report(FindingKind::Hang))
      report.hang("waits for a change that no running thread makes");
  }
  history.polls += repeats ? kRepeatWeight : 1;
  if (history.polls >= kPollsPerTurn) {
    history.polls = 0;
    block.yield(thread);
  }
  history.last_atomic = access.at;
  history.last_atomic_bits = bits_at(access.at, access.bytes);
  block.last_atomic = {access.at, access.bytes, history.last_atomic_bits};
}

// A volatile write is taken for a flag, and so for an atomic store, where it could be one: a flag has a
// value before it is raised, and in shared memory a fence comes first. Elsewhere it is plain data.
bool could_be_flag(const Access& access, Region& region) {
  if (region.kind != Region::Kind::Shared) return region.state(access.at) != AccessRecord::kUnwritten;
  return access.thread.history.fence_clock > access.thread.block->barrier_clock;
}

void check_atomic(const Access& access, Region& region, AccessFlags flags) {
  ThreadState& thread = access.thread;
  BlockState& block = *thread.block;
  HappensBefore& order = block.launch->happens_before;
  ThreadState::History& history = thread.history;
  const bool shared = region.kind == Region::Kind::Shared;
  const bool writes = (flags & kWrites) != 0;
  const bool validates_read = (flags & kCompares) != 0 && history.last_read - access.at < access.bytes;
  if (!shared || validates_read) block.require_other_blocks();
  if (validates_read) block.launch->validated_reads.insert(history.last_read_site);
  if ((flags & kReleases) != 0) block.release(thread, flags);
  if ((flags & kNeverYields) == 0) yield_if_spinning(access);

  if (!block.speculating && !order.empty()) {
    const HappensBefore::View view = order.acquire(access.at, block.serial(), history.acquired);
    block.views_changed |= std::exchange(history.acquired, view) != view;
    if (writes && history.fenced_for_block != 0) {
      order.release(access.at, block.serial(), shared, history.fenced_for_device, history.fenced_for_block);
    }
  }
  if ((flags & kAcquires) != 0) block.acquire(thread, flags);
  AccessKind kind = AccessKind::AtomicRead;
  if (writes) kind = (flags & kBlockScope) != 0 ? AccessKind::BlockAtomic : AccessKind::AtomicWrite;
  if (writes && (flags & kAtomic) == 0 && !could_be_flag(access, region)) kind = AccessKind::Write;
  detail::track(access, region, kind, (flags & kReads) != 0);
}

}  // namespace

void detail::track(const Access& access, Region& region, AccessKind kind, bool needs_value) {
  if (!region.tracked()) {
    if (kind > AccessKind::AtomicRead && region.kind == Region::Kind::Input) {
      report_forbidden_write(access, region, false);
    }
    return;
  }
  add_to_history(access, kind);
  if (region.kind == Region::Kind::Shared) return track_pages<true>(access, region, kind, needs_value);
  track_pages<false>(access, region, kind, needs_value);
}

void detail::require_aligned(const Access& access, const Region& region) {
  const std::uint64_t alignment = std::min<std::uint64_t>(access.bytes, 8);
  if (access.at % alignment != 0) report_misaligned(access, alignment, &region);
}

Region* region_near(const Access& access) {
  BlockState& block = *access.thread.block;
  LaunchState& launch = *block.launch;
  if (Region* shared = block.shared_near(access.thread, access.at, access.site)) return shared;
  if (Region* global = launch.memory.holding(launch.watch, access.at)) return global;
  if (launch.parameters.holds(access.at, 1)) return &launch.parameters;
  return launch.config.program->variable_near(access.at);
}

void check_access(ThreadState& thread, Address at, std::uint64_t bytes, AccessFlags flags, Site site) {
  const Access access{thread, at, bytes, site};
  const AccessKind plain = (flags & kWrites) != 0 ? AccessKind::Write : AccessKind::Read;
  thread.block->count_step(thread, site);
  if (plain == AccessKind::Write) thread.block->note_store(thread);
  Region* region = detail::region_for(access, plain);
  if (region == nullptr) return;
  if ((flags & (kAtomic | kVolatile)) != 0) {
    detail::require_aligned(access, *region);
    // A runtime's own memory has no shadow, yet a grid's barrier may count in it.
    const bool orders =
        region->tracked() || ((flags & kNeverYields) != 0 && region->kind == Region::Kind::Unchecked);
    if (orders) return check_atomic(access, *region, flags);
  }
  detail::track(access, *region, plain, plain == AccessKind::Read);
}

}  // namespace kg::device
