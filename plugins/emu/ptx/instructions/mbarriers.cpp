#include "emu/ptx/instructions/mbarriers.hpp"

#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/families.hpp"

namespace kg::ptx {
namespace {

using device::FindingKind;
using device::text;

constexpr I64 kMostCount = (1 << 20) - 1;

/// The block that holds an mbarrier, and its address there.
std::pair<Block&, U32> find_place(Warp& warp, Site site, unsigned lane, U32 address) {
  U64 addresses[kLanes] = {};
  addresses[lane] = address;
  Places places;
  locate(warp, {site, sizeof(U64)}, device::AccessKind::Write, Space::Shared, addresses, 1U << lane, places);
  const Address at = places.at[lane];
  Block& block = warp.cluster->block_holding(at);
  if (const device::Region& variable = block.variable_near(at); !variable.holds(at, sizeof(U64)))
    device::report_out_of_bounds({warp.threads[lane], at, sizeof(U64), site}, device::AccessKind::Write,
                                 &variable);
  return {block, at - block.shared};
}

std::string name_of(Warp& warp, const device::FindingBuilder& report, U32 address) {
  const U32 rank = address >> kRankShift;
  Block& block = rank == 0 ? *warp.block : warp.cluster->blocks[rank - 1];
  const Address at = block.shared + address % (1U << kRankShift);
  return "the mbarrier in " + report.element(block.variable_near(at), at, sizeof(U64));
}

[[noreturn]] void report_misuse(Warp& warp, Site site, unsigned lane, U32 address, const char* title,
                                const std::string& what) {
  device::FindingBuilder report(warp.threads[lane], site);
  report.cannot_be_waived(FindingKind::Barrier);
  report.fatal(title, text("%s %s, and is used by %s at %s", name_of(warp, report, address).c_str(),
                           what.c_str(), report.block_and_thread().c_str(), report.lines().c_str()));
}

/// Completes the phase if its first `most` deliveries, or fewer, are all that it lacks.
void complete_phase_if_possible(Cluster& cluster, Mbarrier& barrier, std::size_t most) {
  I64 pending = barrier.pending, bytes = barrier.pending_bytes;
  std::size_t count = 0;
  for (; pending != 0 || bytes != 0; ++count) {
    if (count == std::min(most, barrier.deliveries.size())) return;
    pending -= barrier.deliveries[count].arrivals;
    bytes -= barrier.deliveries[count].bytes;
  }
  for (; count > 0; --count, barrier.deliveries.pop_front()) {
    const std::optional<U32> ticket = barrier.deliveries.front().ticket;
    if (!ticket) continue;
    if (!barrier.agent) barrier.agent = cluster.add_agent();
    cluster.complete_by(*barrier.agent, *ticket, barrier.current);
  }
  barrier.completed = barrier.current;
  barrier.pending = barrier.expected;
  barrier.pending_bytes = 0;
  ++barrier.phase;
  cluster.round.has_moved = true;
}

void deliver_and_complete(Cluster& cluster, Mbarrier& barrier) {
  complete_phase_if_possible(cluster, barrier, SIZE_MAX);
}

// The first source of each instruction is the mbarrier's shared address.

void initialise(Warp& warp, const Instruction& instruction) {
  for_lanes(warp.lanes, [&](unsigned lane) {
    const U32 address = warp.values(instruction.source(0))[lane];
    const I64 count = warp.values(instruction.source(1))[lane];
    const auto [block, offset] = find_place(warp, instruction.site, lane, address);
    if (count == 0 || count > kMostCount)
      report_misuse(warp, instruction.site, lane, address, "an mbarrier is misused",
                    text("is given a count of %ld", count));
    Mbarrier& barrier = block.mbarriers[offset];
    barrier = {.initialised = {warp.threads[lane].id, warp.cluster->clock, instruction.site},
               .expected = count,
               .pending = count,
               .agent = barrier.agent};
  });
  warp.cluster->round.has_moved = true;
}

void invalidate(Warp& warp, const Instruction& instruction) {
  for_lanes(warp.lanes, [&](unsigned lane) {
    const auto [block, offset] =
        find_place(warp, instruction.site, lane, warp.values(instruction.source(0))[lane]);
    block.mbarriers[offset].initialised = {};
  });
}

/// Calls `visit(lanes, mbarrier)` for the lanes of each address.
template <class Visit>
void for_mbarriers(Warp& warp, const Instruction& instruction, const Visit& visit) {
  const U32* const addresses = warp.values(instruction.source(0));
  for (Lanes rest = warp.lanes; rest != 0;) {
    const U32 address = addresses[std::countr_zero(rest)];
    const Lanes lanes = rest & lanes_where([&](U32 lane) { return addresses[lane] == address; });
    visit(lanes, address, mbarrier_at(warp, instruction.site, std::countr_zero(lanes), address));
    rest &= ~lanes;
  }
}

constexpr U32 kDrops = 1, kSubtractsBytes = 2;

/// Further sources: the arrivals, and the bytes. The result holds the phase and the count that was pending.
void change(Warp& warp, const Instruction& instruction) {
  Cluster& cluster = *warp.cluster;
  const U32 flags = instruction.modifiers.value;
  alignas(32) U64 states[kLanes] = {};
  for_mbarriers(warp, instruction, [&](Lanes lanes, U32 address, Mbarrier& barrier) {
    for_lanes(lanes, [&](unsigned lane) {
      const I64 count = warp.values(instruction.source(1))[lane],
                bytes = warp.values(instruction.source(2))[lane];
      if (barrier.pending == 0 && (flags & kSubtractsBytes) == 0) deliver_and_complete(cluster, barrier);
      if (count > barrier.pending) {
        report_misuse(warp, instruction.site, lane, address, "too many arrivals at an mbarrier",
                      text("expects %ld more arrivals in this phase, gets %ld", barrier.pending, count));
      }
      if (count != 0 && lane == static_cast<unsigned>(std::countr_zero(lanes)))
        cluster.arrive_at(barrier.current, warp.index, lanes);
      states[lane] = U64{barrier.phase} << 32 | barrier.pending;
      barrier.pending -= count;
      barrier.pending_bytes += (flags & kSubtractsBytes) != 0 ? -bytes : bytes;
      if ((flags & kDrops) != 0) barrier.expected -= count;
      if (count != 0 || bytes != 0) complete_phase_if_possible(cluster, barrier, 0);
    });
  });
  warp.write(instruction.result(), states);
  cluster.round.has_moved = true;
}

/// The second source is the parity of the phase that it asks about.
void test(Warp& warp, const Instruction& instruction) {
  const U32* const parities = warp.values(instruction.source(1));
  const Lanes odd = lanes_where([&](U32 lane) { return (parities[lane] & 1) != 0; });
  Lanes passed = 0;
  for_mbarriers(warp, instruction, [&](Lanes lanes, U32 address, Mbarrier& barrier) {
    const auto passing = [&] { return lanes & (barrier.phase % 2 == 0 ? odd : ~odd); };
    if (passing() != lanes) deliver_and_complete(*warp.cluster, barrier);
    if (passing() != 0) warp.cluster->pass(barrier.completed, warp.index, passing());
    if (passing() != lanes) warp.progress.awaited_mbarrier = address;
    passed |= passing();
  });
  warp.write_predicate(instruction.result(), passed);
  if (passed == warp.lanes) return;
  warp.progress.last_poll = instruction.site;
  warp.cluster->round.polls_shared = &warp;
  warp.make_way();
}

/// Modifiers::value is 1 for .noinc.
void arrive_after_copies(Warp& warp, const Instruction& instruction) {
  for_mbarriers(warp, instruction, [&](Lanes lanes, U32, Mbarrier& barrier) {
    warp.copies.visit_new(lanes, [&](U32 ticket, Lanes) { barrier.deliveries.push_back({ticket, 0, 0}); });
    barrier.deliveries.push_back({std::nullopt, 0, std::popcount(lanes)});
    if (instruction.modifiers.value == 0) barrier.pending += std::popcount(lanes);
  });
  warp.cluster->round.has_moved = true;
}

void phase_of_state(Warp& warp, const Instruction& instruction) {
  alignas(32) U32 phases[kLanes];
  for (unsigned lane = 0; lane < kLanes; ++lane)
    phases[lane] = warp.values<U64>(instruction.source(0))[lane] >> 32;
  warp.write(instruction.result(), phases);
}

void decode_arrival(Decoding& d, Space space, U32 flags) {
  const bool has_bytes = d.take("expect_tx");
  d.take("noComplete");
  const Operand given = d.count() > 2 ? d.source(2, kU32) : d.constant(1);
  d.emit_effect(
       change, {d.result(0, kB64)},
       {d.shared_place(1, space), has_bytes ? d.constant(1) : given, has_bytes ? given : d.constant(0)})
      .modifiers.value = flags;
}

void decode_mbarrier(Decoding& d) {
  enum { kInit, kInval, kArrive, kArriveDrop, kExpect, kComplete, kTest, kTry, kPendingCount };
  const int kind = d.take_one_of({"init", "inval", "arrive", "arrive_drop", "expect_tx", "complete_tx",
                                  "test_wait", "try_wait", "pending_count"});
  const Space space = d.take_space();
  take_memory_order(d);
  d.take_type();
  if (kind == kInit) {
    d.emit_effect(initialise, {}, {d.shared_place(0, space), d.source(1, kU32)});
  } else if (kind == kInval) {
    d.emit_effect(invalidate, {}, {d.shared_place(0, space)});
  } else if (kind == kArrive || kind == kArriveDrop) {
    decode_arrival(d, space, kind == kArriveDrop ? kDrops : 0);
  } else if (kind == kExpect || kind == kComplete) {
    d.emit_effect(change, {d.scratch(kB64)}, {d.shared_place(0, space), d.constant(0), d.source(1, kU32)})
        .modifiers.value = kind == kComplete ? kSubtractsBytes : 0;
  } else if (kind == kPendingCount) {
    d.emit_typed(resizer(false, false), kU32, {kB64});
  } else {
    const Operand parity =
        d.take("parity") ? d.source(2, kU32) : d.computed(phase_of_state, kU32, {d.source(2, kB64)});
    d.emit_effect(test, {d.result(0, kPredicate)}, {d.shared_place(1, space), parity});
  }
}

}  // namespace

Mbarrier& mbarrier_at(Warp& warp, Site site, unsigned lane, U32 address) {
  const auto [block, offset] = find_place(warp, site, lane, address);
  Mbarrier& barrier = block.mbarriers[offset];
  if (barrier.initialised.id == 0) {
    report_misuse(warp, site, lane, address, "an mbarrier is used before it is initialised",
                  "has no mbarrier.init before it");
  }
  if (warp.cluster->comes_before(barrier.initialised, warp.threads[lane])) return barrier;
  device::FindingBuilder report(warp.threads[lane], site);
  if (!report.should_report(FindingKind::Barrier, barrier.initialised.site)) return barrier;
  report.add(
      "an mbarrier is used before it is initialised",
      text("%s is initialised by %s at %s and used by %s at %s, with no barrier between",
           name_of(warp, report, address).c_str(), report.block_and_thread(barrier.initialised).c_str(),
           report.lines_at(barrier.initialised.site).c_str(), report.block_and_thread().c_str(),
           report.lines().c_str()));
  return barrier;
}

std::string describe_mbarrier(Warp& warp, const device::FindingBuilder& report, U32 address) {
  const Mbarrier& barrier =
      find_place(warp, warp.progress.last_poll, 0, address).first.mbarriers[address % (1U << kRankShift)];
  I64 arrivals = barrier.pending, delivered = 0;
  for (const Mbarrier::Delivery& delivery : barrier.deliveries) {
    arrivals -= delivery.arrivals;
    delivered += delivery.bytes;
  }
  return text(
      "phase %u of %s, which lacks %ld of its %ld arrivals, and expects %ld bytes where copies bring %ld",
      barrier.phase, name_of(warp, report, address).c_str(), arrivals, barrier.expected,
      barrier.pending_bytes, delivered);
}

void decode_arrival_after_copies(Decoding& d) {
  Decoding::require(d.take("arrive"));
  d.take_type();
  d.emit_effect(arrive_after_copies, {}, {d.shared_place(0, d.take_space())}).modifiers.value =
      d.take("noinc") ? 1 : 0;
}

Family mbarrier_instructions() { return {{"mbarrier", decode_mbarrier}}; }

}  // namespace kg::ptx
