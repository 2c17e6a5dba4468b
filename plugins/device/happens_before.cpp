#include "device/happens_before.hpp"

#include <algorithm>

namespace kg::device {
namespace {

enum ClockScope { kThread, kWave, kBlock, kWrittenBack };

std::uint64_t clock_key(std::uint64_t block, ClockScope scope, unsigned member) {
  return block << 18 | scope << 16 | member;
}

}  // namespace

HappensBefore::View HappensBefore::add(const Fence& fence, View earlier) {
  if (nodes_.empty()) nodes_.emplace_back();
  const auto lanes = fence.of_lanes != nullptr ? static_cast<std::int32_t>(lanes_.size()) : -1;
  if (fence.of_lanes != nullptr) lanes_.push_back(*fence.of_lanes);
  nodes_.push_back(
      {{earlier, 0}, fence.id, fence.of_block, fence.of_wave, fence.of_thread, fence.written_back, lanes});
  const auto made = static_cast<View>(nodes_.size() - 1);
  first_fence_.try_emplace(AccessRecord{fence.id}.block(), made);
  return made;
}

// Looks only one step back, which is enough that a thread that spins makes no nodes.
bool HappensBefore::includes(View whole, View part) const {
  if (part == 0 || whole == part) return true;
  return whole != 0 && (nodes_[whole].parents[0] == part || nodes_[whole].parents[1] == part);
}

HappensBefore::View HappensBefore::join(View a, View b) {
  if (includes(a, b)) return a;
  if (includes(b, a)) return b;
  nodes_.push_back({{a, b}});
  return static_cast<View>(nodes_.size() - 1);
}

void HappensBefore::release(Address word, std::uint64_t block, bool shared, View for_device, View for_block) {
  Word& held = words_[word];
  if (held.block != block) held.for_block = 0;
  held.block = block;
  if (!shared) held.for_device = join(held.for_device, for_device);
  if (shared || for_block != for_device) held.for_block = join(held.for_block, for_block);
}

HappensBefore::View HappensBefore::acquire(Address word, std::uint64_t block, View known) {
  const auto found = words_.find(word);
  if (found == words_.end()) return known;
  known = join(known, found->second.for_device);
  return found->second.block == block ? join(known, found->second.for_block) : known;
}

void HappensBefore::note_stores(const Fence& fence, std::uint32_t clock, View earlier) {
  unsorted_stores_.push_back({fence, clock, earlier});
}

HappensBefore::View HappensBefore::released_by(const AccessRecord& store) {
  View& view = signals_[{store.id, store.clock}];
  if (view != 0) return view;
  const auto wave_key = [&](const AccessRecord& of) {
    return clock_key(of.block(), kWave, of.thread() / wave_size_);
  };
  for (const NotedStores& noted : unsorted_stores_)
    stores_by_wave_[wave_key({noted.fence.id})].push_back(noted);
  unsorted_stores_.clear();

  const std::vector<NotedStores>& notes = stores_by_wave_[wave_key(store)];
  const auto after = std::ranges::upper_bound(notes, store.clock, {}, &NotedStores::clock);
  NotedStores noted = after == notes.begin() ? NotedStores{} : *std::prev(after);
  noted.fence.id = store.id;
  return view = add(noted.fence, noted.earlier);
}

void HappensBefore::visit(const Node& node) {
  for (const View parent : node.parents) {
    if (parent != 0) frontier_.push(parent);
  }
  if (node.id == 0) return;
  const AccessRecord fence{node.id};
  const auto raise = [&](ClockScope scope, unsigned member, std::uint32_t clock) {
    if (clock == 0) return;
    std::uint32_t& known = clocks_[clock_key(fence.block(), scope, member)];
    known = std::max(known, clock);
  };
  const unsigned wave = fence.thread() / wave_size_;
  raise(kBlock, 0, node.of_block);
  raise(kWrittenBack, 0, node.written_back);
  raise(kWave, wave, node.of_wave);
  raise(kThread, fence.thread(), node.of_thread);
  for (int lane = 0; node.lanes >= 0 && lane < wave_size_; ++lane) {
    raise(kThread, wave * wave_size_ + lane, lanes_[node.lanes][lane]);
  }
}

bool HappensBefore::seen(const AccessRecord& access, bool needs_write_back) const {
  const auto before = [&](ClockScope scope, unsigned member) {
    const auto found = clocks_.find(clock_key(access.block(), scope, member));
    return found != clocks_.end() && access.clock < found->second;
  };
  if (needs_write_back && !before(kWrittenBack, 0)) return false;
  return before(kThread, access.thread()) || before(kBlock, 0) || before(kWave, access.thread() / wave_size_);
}

bool HappensBefore::covers(View known, const AccessRecord& access, bool needs_write_back) {
  const auto first = first_fence_.find(access.block());
  if (known == 0 || first == first_fence_.end()) return false;
  if (known != root_) {
    root_ = known;
    frontier_ = {};
    frontier_.push(known);
    clocks_ = decltype(clocks_)();
  }
  while (!seen(access, needs_write_back)) {
    if (frontier_.empty() || frontier_.top() < first->second) return false;
    const View newest = frontier_.top();
    while (!frontier_.empty() && frontier_.top() == newest) frontier_.pop();
    visit(nodes_[newest]);
  }
  return true;
}

}  // namespace kg::device
