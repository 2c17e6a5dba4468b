#include "device/wave_block.hpp"

#include <utility>

#include "device/settled_access.hpp"

namespace kg::device {

template <bool Shared, AccessKind Kind, bool InLockstep>
LaneMask WaveBlock::record_settled(const ThreadState& first, const LaneAccesses& accesses, LaneMask lanes,
                                   Region& region) {
  const Address* const at = accesses.at;
  const std::uint64_t bytes = accesses.bytes;
  if (bytes > region.size || (Kind == AccessKind::Write && !region.tracked())) return lanes;
  const Address begin = region.begin, last_offset = region.size - bytes;
  if (!region.tracked()) {
    while (lanes != 0 && at[std::countr_zero(lanes)] - begin <= last_offset) lanes &= lanes - 1;
    return lanes;
  }

  const SettledAccess<Shared, InLockstep> access(*this, first, clocks_of(first).sync_clock, accesses.site,
                                                 accesses.by_one_thread);
  const bool locks = !Shared && speculating;
  while (lanes != 0) {
    const Address lowest = at[std::countr_zero(lanes)], page_begin = lowest - lowest % ShadowPage::kBytes;
    if (lowest - begin > last_offset || bytes > ShadowPage::kBytes) break;
    ShadowPage& page = region.page(lowest);
    if (locks && !launch->speculation->lock(region, page, lowest)) stop();
    const LaneMask rest =
        access.template record<Kind>(page, lanes, at, bytes, std::max(begin, page_begin),
                                     std::min(begin + last_offset, page_begin + ShadowPage::kBytes - bytes));
    if (locks) Speculation::unlock(page);
    if (std::exchange(lanes, rest) == rest) break;
  }
  return lanes;
}

// The hardware lets such a read pass. Libraries read one item ahead and then drop it, and a compiler may let
// every wave make a read that only the first one needs.
bool WaveBlock::follows_overrun(const Access& access, Region& region) {
  constexpr std::uint64_t kFarthest = 1 << 20;
  const Address end = access.at + access.bytes, outside = std::max(access.at, region.begin + region.size);
  if (access.at < region.begin || region.distance(access.at) > kFarthest) return false;
  if (!follows_unwritten(access, outside, end - outside, region)) return false;
  std::memset(reinterpret_cast<void*>(region.begin + region.size), 0xFF, end - outside);
  if (access.at < outside)
    detail::track({access.thread, access.at, outside - access.at, access.site}, region, AccessKind::Read,
                  true);
  return true;
}

template <bool Shared, AccessKind Kind>
void WaveBlock::check_each(ThreadState& first, const LaneAccesses& accesses, Region* region) {
  constexpr bool kIsRead = Kind == AccessKind::Read;
  const std::uint64_t bytes = accesses.bytes;
  for (LaneMask lanes = accesses.lanes;; lanes &= lanes - 1) {
    lanes = in_lockstep ? record_settled<Shared, Kind, true>(first, accesses, lanes, *region)
                        : record_settled<Shared, Kind, false>(first, accesses, lanes, *region);
    if (lanes == 0) return;
    checked_lane = std::countr_zero(lanes);
    const Address address = accesses.at[checked_lane];
    if (in_lockstep) select_lane(first, checked_lane);
    ThreadState& thread =
        *thread_states_[first.index() + (in_lockstep || accesses.by_one_thread ? 0 : checked_lane)];
    const Access access{thread, address, bytes, accesses.site};
    if (!region->holds(address, bytes)) {
      if (Shared && kIsRead && follows_overrun(access, *region)) continue;
      if (Shared) report_out_of_bounds(access, Kind, region);
      Region* holder = Shared ? nullptr : detail::region_for(access, Kind);
      if (holder == nullptr) continue;
      region = holder;
    }
    if (!region->tracked() || address % ShadowPage::kBytes + bytes > ShadowPage::kBytes) {
      detail::track(access, *region, Kind, kIsRead);
      continue;
    }
    ShadowChecker<Shared>(access, *region).track(address, bytes, Kind, kIsRead);
  }
}

void WaveBlock::check_lanes(ThreadState& first, const LaneAccesses& accesses) {
  using enum AccessKind;
  if (accesses.lanes == 0) return;
  steps_left -= std::popcount(accesses.lanes) - 1;
  count_step(first, accesses.site);
  if (clock < AccessRecord::kAsynchronous) {
    // What Triton puts in shared memory it reads after a barrier, which orders the wave's reads too.
    if (accesses.kind == Write && (accesses.shared == nullptr || !launch->watch.is_of_triton))
      note_store(first);
    // The clock then tells the lanes of this instruction from those of any other.
    if (accesses.kind == Read && accesses.shared == nullptr && !in_lockstep) ++clock;
  }
  if (accesses.shared != nullptr) {
    if (accesses.kind == Read) return check_each<true, Read>(first, accesses, accesses.shared);
    return check_each<true, Write>(first, accesses, accesses.shared);
  }
  if (accesses.kind == Read) return check_each<false, Read>(first, accesses, recent_region(accesses.site));
  check_each<false, Write>(first, accesses, recent_region(accesses.site));
}

}  // namespace kg::device
