#include "emu/ptx/memory.hpp"

#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/costs.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

using device::AccessKind;
using device::FindingKind;
using device::text;

constexpr std::size_t kRecentLoads = 16;
constexpr U32 kOffsetBits = (1U << kRankShift) - 1;

device::ThreadState& thread_of(Warp& warp, const Access& access, unsigned lane) {
  return warp.threads[access.by_lane.value_or(lane)];
}

[[noreturn]] void report_outside(device::ThreadState& thread, const Access& access, AccessKind kind,
                                 const std::string& what) {
  device::FindingBuilder report(thread, access.site);
  report.cannot_be_waived(FindingKind::Bounds);
  const bool reads = kind == AccessKind::Read;
  report.fatal(reads ? "read out of bounds" : "write out of bounds",
               text("%s, %s by %s at %s", what.c_str(), reads ? "read" : "written",
                    report.block_and_thread().c_str(), report.lines().c_str()));
}

Address locate_shared(Warp& warp, const Access& access, AccessKind kind, U32 address, unsigned lane) {
  Cluster& cluster = *warp.cluster;
  const U32 rank = address >> kRankShift, offset = address & kOffsetBits;
  Block& block = rank - 1 < cluster.blocks.size() ? cluster.blocks[rank - 1] : *warp.block;
  if (block.live_warps == 0) {
    report_outside(
        thread_of(warp, access, lane), access, kind,
        text("the shared memory of rank %u in the cluster is gone, since that block has exited", block.rank));
  }
  if (rank <= cluster.blocks.size() && offset + access.bytes <= cluster.shared_stride)
    return block.shared + offset;
  const Address at = block.shared + (rank <= cluster.blocks.size() ? offset : static_cast<I32>(address));
  report_outside(thread_of(warp, access, lane), access, kind,
                 block.variable_near(at).overrun_at(at, access.bytes));
}

Address locate_local(Warp& warp, const Access& access, AccessKind kind, U64 offset, unsigned lane) {
  if (offset < warp.stack_end() && offset + access.bytes <= warp.stack_end())
    return reinterpret_cast<Address>(warp.stack_of(access.by_lane.value_or(lane)) + offset);
  report_outside(thread_of(warp, access, lane), access, kind,
                 text("byte %ld of the thread's local memory lies outside its %u bytes",
                      static_cast<I64>(offset), warp.stack_end()));
}

/// The bits that any of these lanes has.
U64 bits_of_any(const U64* values, Lanes lanes) {
  U64 bits = 0;
  for (U64 lane = 0; lane < kLanes; ++lane) bits |= values[lane] & -(U64{lanes} >> lane & 1);
  return bits;
}

void check_plain(Warp& warp, const Access& access, const Places& places, AccessKind kind, Lanes lanes,
                 device::Region* shared) {
  const device::LaneAccesses accesses{
      lanes, places.at, access.bytes, kind, access.site, shared, access.by_lane.has_value()};
  if (access.ticket)
    return warp.cluster->check_in_flight(thread_of(warp, access, 0), accesses, *access.ticket);
  warp.cluster->check_lanes(thread_of(warp, access, 0), accesses);
}

void check_proxy_fence(Warp& warp, const Access& access, const Places& places, Lanes lanes,
                       device::Region& variable) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const Address at = places.at[std::countr_zero(lanes)];
    const auto written = warp.cluster->unfenced_write(warp.index, variable, at, access.bytes);
    device::ThreadState& thread = thread_of(warp, access, std::countr_zero(lanes));
    // A write that nothing orders is a race, which is the first thing to mend.
    if (!written || !warp.cluster->comes_before(*written, thread)) continue;
    device::FindingBuilder report(thread, access.site);
    if (!report.should_report(FindingKind::Race, written->site, &variable, at)) return;
    report.add(
        "a proxy fence is missing",
        text("%s is written by %s at %s and read by the %s of %s at %s, with no fence.proxy.async between",
             report.element(variable, at, access.bytes).c_str(), report.block_and_thread(*written).c_str(),
             report.lines_at(written->site).c_str(), warp.module().opcode_at(access.site).c_str(),
             report.block_and_thread().c_str(), report.lines().c_str()));
    return;
  }
}

void check(Warp& warp, const Access& access, const Places& places, AccessKind kind) {
  if (warp.cluster->launch->counter != nullptr) count_access(warp, access, places);
  if (!warp.cluster->late_writes.empty()) {
    for_lanes(places.global, [&](unsigned lane) {
      warp.cluster->check_late_writes(thread_of(warp, access, lane), places.at[lane], access, kind);
    });
  }
  if (access.flags != 0)
    return for_lanes(places.global | places.shared,
                     [&](unsigned lane) { check_atomic(warp, access, places, lane); });
  if (places.global != 0) check_plain(warp, access, places, kind, places.global, nullptr);
  for (Lanes rest = places.shared; rest != 0;) {
    const Address first = places.at[std::countr_zero(rest)];
    device::Region& variable = warp.cluster->block_holding(first).variable_near(first);
    const Address begin = variable.begin, size = variable.size;
    U64 inside = 0;
    for (U64 lane = 0; lane < kLanes; ++lane) inside |= U64{places.at[lane] - begin < size} << lane;
    const Lanes lanes = rest & (inside | (rest & -rest));
    check_plain(warp, access, places, kind, lanes, &variable);
    if (access.is_by_proxy && kind == AccessKind::Read)
      check_proxy_fence(warp, access, places, lanes, variable);
    rest &= ~lanes;
  }
}

void remember_load(Warp& warp, const Access& access, const Places& places) {
  warp.recent_loads.resize(kRecentLoads);
  Warp::RecentLoad& load = warp.recent_loads[warp.load_count++ % kRecentLoads];
  load.site = access.site;
  load.lanes = places.global | places.shared;
  std::ranges::copy(places.at, load.at);
}

void load_undefined_shared(Cluster& cluster, const Places& places, unsigned bytes, UndefinedBits& undefined) {
  const UndefinedShared& shared = cluster.undefined_shared;
  for_lanes(places.shared, [&](unsigned lane) {
    const std::size_t offset = places.at[lane] - cluster.blocks.front().shared;
    for (unsigned i = 0; i < bytes; ++i) {
      if (shared.bits[offset + i] != 0)
        undefined.add(lane, shared.origins[(offset + i) / 4])[i] = shared.bits[offset + i];
    }
  });
}

void store_undefined_shared(Cluster& cluster, const Places& places, unsigned bytes,
                            const UndefinedBits& undefined) {
  UndefinedShared& shared = cluster.undefined_shared;
  shared.bits.resize(cluster.blocks.size() * cluster.shared_stride);
  shared.origins.resize(shared.bits.size() / 4);
  for_lanes(places.shared, [&](unsigned lane) {
    const std::size_t offset = places.at[lane] - cluster.blocks.front().shared;
    if ((undefined.lanes >> lane & 1) == 0)
      return static_cast<void>(std::memset(&shared.bits[offset], 0, bytes));
    std::memcpy(&shared.bits[offset], undefined.of_lane[lane], bytes);
    std::fill_n(&shared.origins[offset / 4], (bytes + 3) / 4, undefined.origin);
  });
}

/// Calls `copy(size)` with a size that is known when it is compiled, if it is a usual one.
template <class Copy>
void with_size(unsigned bytes, const Copy& copy) {
  if (bytes == 16) return copy(std::integral_constant<unsigned, 16>{});
  if (bytes == 4) return copy(std::integral_constant<unsigned, 4>{});
  if (bytes == 2) return copy(std::integral_constant<unsigned, 2>{});
  copy(bytes);
}

}  // namespace

void require_aligned(Warp& warp, Site site, unsigned lane, Space space, U64 address, U64 alignment) {
  if (address % alignment == 0) return;
  const bool is_shared =
      space == Space::Shared || (space == Space::Generic && address >> 32 == kSharedWindow >> 32);
  const Address at = is_shared ? warp.block->shared + (address & kOffsetBits) : address;
  const device::Access access{warp.threads[lane], at, alignment, site};
  device::report_misaligned(access, alignment, device::region_near(access));
}

void locate(Warp& warp, const Access& access, AccessKind kind, Space space, const U64* addresses, Lanes lanes,
            Places& places) {
  const U64 bits = bits_of_any(addresses, lanes);
  if ((bits & (access.bytes - 1)) != 0) {
    for_lanes(lanes, [&](unsigned lane) {
      require_aligned(warp, access.site, access.by_lane.value_or(lane), space, addresses[lane], access.bytes);
    });
  }
  places.global = places.shared = places.local = 0;
  if (space == Space::Global || (space == Space::Generic && bits < kSharedWindow)) {
    std::copy_n(addresses, kLanes, places.at);
    places.global = lanes;
    return;
  }
  if (space == Space::Shared) {
    const U64 last = warp.cluster->shared_stride - access.bytes;
    const Address base = warp.block->shared;
    U64 outside = 0;
    for (U64 lane = 0; lane < kLanes; ++lane) {
      places.at[lane] = base + addresses[lane];
      outside |= (last - addresses[lane]) >> 63 << lane;
    }
    places.shared = lanes;
    lanes &= outside;
  }
  for_lanes(lanes, [&](unsigned lane) {
    const U64 address = addresses[lane], window = space == Space::Generic ? address >> 32 << 32 : 0;
    if (space == Space::Shared || window == kSharedWindow) {
      places.at[lane] = locate_shared(warp, access, kind, address, lane);
      places.shared |= 1U << lane;
    } else if (space == Space::Local || window == kLocalWindow) {
      places.at[lane] = locate_local(warp, access, kind, address - window, lane);
      places.local |= 1U << lane;
    } else {
      places.at[lane] = address;
      places.global |= 1U << lane;
    }
  });
}

void locate(Warp& warp, const Access& access, AccessKind kind, Space space, Operand base, I64 offset,
            Lanes lanes, Places& places) {
  alignas(32) U64 addresses[kLanes];
  if (base.is_wide()) {
    const U64* const bases = warp.values<U64>(base);
    for (unsigned lane = 0; lane < kLanes; ++lane) addresses[lane] = bases[lane] + offset;
  } else {
    const U32* const bases = warp.values(base);
    for (unsigned lane = 0; lane < kLanes; ++lane) addresses[lane] = bases[lane] + static_cast<U32>(offset);
  }
  locate(warp, access, kind, space, addresses, lanes, places);
}

void check_atomic(Warp& warp, const Access& access, const Places& places, unsigned lane) {
  warp.cluster->checked_lane = lane;
  device::check_access(thread_of(warp, access, lane), places.at[lane], access.bytes,
                       access.flags | device::kNeverYields, access.site);
}

void check_read(Warp& warp, const Access& access, const Places& places, UndefinedBits& undefined) {
  Cluster& cluster = *warp.cluster;
  undefined.lanes = 0;
  undefined.origin = {};
  cluster.checked = {.places = &places, .read = &undefined};
  check(warp, access, places, AccessKind::Read);
  if (!cluster.undefined_shared.bits.empty()) load_undefined_shared(cluster, places, access.bytes, undefined);
  cluster.checked = {};
  if (warp.kernel().has_comparing_atomics && access.flags == 0 && !access.ticket)
    remember_load(warp, access, places);
}

void read(Warp& warp, const Access& access, const Places& places, LaneData& data) {
  check_read(warp, access, places, data.undefined);
  with_size(access.bytes, [&](auto bytes) {
    for_lanes(places.lanes(),
              [&](unsigned lane) { std::memcpy(data.of_lane[lane], places.of(lane), bytes); });
  });
}

void write(Warp& warp, const Access& access, const Places& places, const LaneData& data) {
  Cluster& cluster = *warp.cluster;
  cluster.checked = {.places = &places, .written = &data};
  check(warp, access, places, AccessKind::Write);
  cluster.checked = {};
  if ((data.undefined.lanes & places.global) != 0)
    check_stored(warp, access.site, data.undefined, places.global, access.bytes);
  if (places.shared != 0 && (data.undefined.lanes != 0 || !cluster.undefined_shared.bits.empty()))
    store_undefined_shared(cluster, places, access.bytes, data.undefined);
  with_size(access.bytes, [&](auto bytes) {
    for_lanes(places.lanes(),
              [&](unsigned lane) { std::memcpy(places.of(lane), data.of_lane[lane], bytes); });
  });
  cluster.round.has_moved |= places.shared != 0;
  cluster.round.has_worked |= places.global != 0;
}

}  // namespace kg::ptx
