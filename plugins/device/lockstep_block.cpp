#include "device/lockstep_block.hpp"

#include <utility>

#include "device/settled_access.hpp"

namespace kg::device {

template <bool Shared, AccessKind Kind>
LaneMask LockstepBlock::record_settled(const ThreadState& wave, LaneMask lanes, const Address* at,
                                       std::uint64_t bytes, Site site, Region& region) {
  if (bytes > region.size || (Kind == AccessKind::Write && !region.tracked())) return lanes;
  const Address begin = region.begin, last_offset = region.size - bytes;
  if (!region.tracked()) {
    while (lanes != 0 && at[std::countr_zero(lanes)] - begin <= last_offset) lanes &= lanes - 1;
    return lanes;
  }

  const SettledAccess<Shared> access(*this, wave, clocks_of(wave).sync_clock, site);
  const bool locks = !Shared && speculating;
  while (lanes != 0) {
    const Address first = at[std::countr_zero(lanes)], page_begin = first - first % ShadowPage::kBytes;
    if (first - begin > last_offset || bytes > ShadowPage::kBytes) break;
    ShadowPage& page = region.page(first);
    if (locks && !launch->speculation->lock(region, page, first)) stop();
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
bool LockstepBlock::follows_overrun(const Access& access, Region& region) {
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
void LockstepBlock::check_each(ThreadState& wave, LaneMask lanes, const Address* at, std::uint64_t bytes,
                               Site site, Region* region) {
  constexpr bool kIsRead = Kind == AccessKind::Read;
  for (; (lanes = record_settled<Shared, Kind>(wave, lanes, at, bytes, site, *region)) != 0;
       lanes &= lanes - 1) {
    const unsigned lane = std::countr_zero(lanes);
    const Address address = at[lane];
    select_lane(wave, lane);
    const Access access{wave, address, bytes, site};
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

void LockstepBlock::check_lanes(ThreadState& wave, LaneMask lanes, const Address* at, std::uint64_t bytes,
                                AccessKind kind, Site site, Region* shared) {
  using enum AccessKind;
  if (lanes == 0) return;
  steps_left -= std::popcount(lanes) - 1;
  count_step(wave, site);
  if (shared != nullptr) {
    if (kind == Read) return check_each<true, Read>(wave, lanes, at, bytes, site, shared);
    return check_each<true, Write>(wave, lanes, at, bytes, site, shared);
  }
  if (kind == Read) return check_each<false, Read>(wave, lanes, at, bytes, site, recent_region(site));
  check_each<false, Write>(wave, lanes, at, bytes, site, recent_region(site));
}

void LockstepBlock::arrive(const ThreadState& wave, CompletedClocks completed) {
  FencedClocks& clocks = clocks_of(wave).synced;
  // Waves behind one cache see each other's global accesses in the order in which they were issued.
  clocks.fenced[0] = two_caches ? completed.global : UINT32_MAX;
  clocks.fenced[1] = completed.shared;
}

void LockstepBlock::pass_arrivals() {
  bare_barrier_clock = ++clock;
  std::uint32_t oldest[2] = {clock, clock};
  for (WaveClocks& wave : wave_clocks_) {
    for (const int shared : {0, 1}) {
      wave.synced.published[shared] = std::min(wave.synced.fenced[shared], clock);
      oldest[shared] = std::min(oldest[shared], wave.synced.published[shared]);
    }
  }
  barrier_clock = oldest[0];
  ordered_before[0] = two_caches ? 0 : oldest[0];
  ordered_before[1] = oldest[1];
  if (std::exchange(views_changed, false)) share_views(0, ~LaneMask{0}, thread_states_.size());
}

void LockstepBlock::release_before(ThreadState& wave, std::uint32_t for_block, std::uint32_t for_device) {
  require_order();
  ThreadState::History& history = wave.history;
  HappensBefore& order = launch->happens_before;
  history.fenced_for_device = order.add(fence_before(wave, for_device), history.acquired);
  history.fenced_for_block = for_block == for_device
                                 ? history.fenced_for_device
                                 : order.add(fence_before(wave, for_block), history.fenced_for_device);
}

void LockstepBlock::note_possible_signal(const ThreadState& wave, std::uint32_t completed) {
  // To poll it ends a speculation, and the blocks then run again.
  if (!speculating)
    launch->happens_before.note_stores(fence_before(wave, completed), clock, wave.history.acquired);
}

void LockstepBlock::acquire_signal(ThreadState& wave, const AccessRecord& store) {
  require_order();
  HappensBefore& order = launch->happens_before;
  HappensBefore::View& acquired = wave.history.acquired;
  if (store.block() != serial()) {
    acquired = order.join(acquired, order.released_by(store));
  } else if (!order.covers(acquired, store)) {
    acquired = order.add({store.id, 0, store.clock + 1, 0, nullptr}, acquired);
  }
  views_changed = true;
}

}  // namespace kg::device
