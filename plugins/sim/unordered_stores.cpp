// Tells stores that race from those that write one same value.
#include <algorithm>
#include <cstring>
#include <utility>

#include "device/access.hpp"
#include "sim/block.hpp"

namespace kg::sim {

bool Block::excuses_race(const device::Access& access, device::AccessKind kind,
                         const device::AccessRecord& earlier) {
  if (kind != device::AccessKind::Write || earlier.kind() != kind) return false;
  require_order();
  Region& region = *device::region_near(access);
  const std::string cell(
      reinterpret_cast<const char*>(access.at),
      std::min(region.page(access.at).cell_mask + 1, region.begin + region.size - access.at));
  const bool is_own_wave = earlier.thread() >> wave_shift == access.thread.index() >> wave_shift;
  launch->displaced_stores[access.at][earlier.block() != serial() ? 2 : is_own_wave ? 0 : 1] = earlier;
  // A wide store is reported cell by cell.
  UnorderedStore* const last = unordered_stores_.empty() ? nullptr : &unordered_stores_.back();
  if (last != nullptr && last->earlier.site == earlier.site &&
      last->access.at + last->bytes_before.size() == access.at) {
    last->bytes_before += cell;
  } else {
    unordered_stores_.push_back(
        {access, trace(access.thread, access.site), &region, earlier, cell, launch->pending.size()});
  }
  return true;
}

void Block::check_against_displaced(const device::Access& access, device::AccessKind kind) {
  Region* const region = device::region_near(access);
  if (region == nullptr || !region->holds(access.at, access.bytes)) return;
  const auto& displaced = launch->displaced_stores;
  for (auto cell = displaced.lower_bound(access.at);
       cell != displaced.end() && cell->first < access.at + access.bytes; ++cell) {
    // A copy, since a report may change it.
    for (const device::AccessRecord& earlier : std::array(cell->second)) {
      if (earlier.id == 0) continue;
      if (region->kind == Region::Kind::Shared) {
        device::ShadowChecker<true>(access, *region).check_against(earlier, cell->first, kind);
      } else {
        device::ShadowChecker<false>(access, *region).check_against(earlier, cell->first, kind);
      }
    }
  }
}

void Block::judge_unordered_stores() {
  std::vector<device::PendingFinding>& findings = launch->pending;
  for (const UnorderedStore& store : std::exchange(unordered_stores_, {})) {
    const bool is_same_value = std::memcmp(reinterpret_cast<const void*>(store.access.at),
                                           store.bytes_before.data(), store.bytes_before.size()) == 0;
    const std::size_t count = findings.size();
    report_unordered_stores(store.access, store.trace, *store.region, store.earlier, is_same_value);
    // It comes before what the thread went on to do.
    if (findings.size() > count)
      std::rotate(findings.begin() + static_cast<std::ptrdiff_t>(store.findings_before), findings.end() - 1,
                  findings.end());
  }
}

}  // namespace kg::sim
