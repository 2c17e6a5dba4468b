// The findings about accesses. Each returns if the access may go ahead.
#pragma once

#include "device/block_state.hpp"

namespace kg::device {

struct Access {
  ThreadState& thread;
  Address at;
  std::uint64_t bytes;
  Site site;
};

/// What would have ordered the two sides of a race.
enum class MissingSync {
  WaveSync,
  OneInstruction,
  Barrier,
  BarriersFences,
  WaitAtBarrier,
  InvalidateAtBarrier,
  FenceAndAtomic,
  WriteBack,
  ReadersFence
};

/// `near` is the region that it was probably meant for, if that is known.
[[gnu::cold]] void report_out_of_bounds(const Access& access, AccessKind kind, const Region* near);
[[gnu::cold]] void report_misaligned(const Access& access, std::uint64_t alignment, const Region* region);
[[gnu::cold]] void report_forbidden_write(const Access& access, const Region& region, bool padding);
/// `sequel` ends the message, for a front end that knows what became of the value.
[[gnu::cold]] void report_unwritten(const Access& access, const Region& region,
                                    const std::string& sequel = "");
[[gnu::cold]] void report_race(const Access& access, AccessKind kind, const Region& region,
                               const AccessRecord& earlier);
/// For a front end that learns what a store wrote only afterwards. `trace` is that of the store.
[[gnu::cold]] void report_unordered_stores(const Access& access, const Trace& trace, const Region& region,
                                           const AccessRecord& earlier, bool is_same_value);
[[gnu::cold]] void report_held_race(ThreadState& reader, const HeldRace& race);

}  // namespace kg::device
