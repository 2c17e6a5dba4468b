#include "emu/ptx/async_groups.hpp"

namespace kg::ptx {

void AsyncGroups::wait(U64 pending, Lanes lanes, const Visit& complete) {
  if (pending >= entries_.size()) return;
  // Element i has the lanes that have committed i times or more since the entry.
  std::vector<Lanes> committed(pending + 2);
  committed.front() = lanes;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    for (std::size_t i = pending + 1; entry->ticket == kCommit && i > 0; --i)
      committed[i] |= committed[i - 1] & entry->lanes;
    const Lanes done = entry->lanes & committed.back();
    if (done != 0 && entry->ticket != kCommit) complete(entry->ticket, done);
    entry->lanes &= ~done;
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.lanes == 0; });
}

void AsyncGroups::visit_new(Lanes lanes, const Visit& visit) {
  // A pipeline that uses only mbarriers never waits for a group. No pipeline is this deep.
  constexpr std::size_t kMostKept = 512;
  if (entries_.size() > kMostKept) {
    const auto is_spent = [](const Entry& entry) {
      return entry.ticket != kCommit && entry.visited == entry.lanes;
    };
    const auto recent = entries_.end() - kMostKept / 2;
    entries_.erase(std::remove_if(entries_.begin(), recent, is_spent), recent);
  }
  for (Entry& entry : entries_) {
    const Lanes fresh = entry.lanes & lanes & ~entry.visited;
    if (entry.ticket == kCommit || fresh == 0) continue;
    entry.visited |= fresh;
    visit(entry.ticket, fresh);
  }
}

}  // namespace kg::ptx
