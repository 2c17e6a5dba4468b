#include "sim/ordering.hpp"

#include <algorithm>

namespace kg::sim {
namespace {

enum Scope { kThread, kWave, kBlock };

std::uint64_t key(std::uint64_t block, Scope scope, unsigned member) {
  return block << 12 | scope << 10 | member;
}

}  // namespace

Ordering::Knowledge Ordering::add(const Fence& fence, Knowledge earlier) {
  if (nodes_.empty()) nodes_.emplace_back();
  const auto lanes = fence.of_lanes != nullptr ? static_cast<std::int32_t>(lanes_.size()) : -1;
  if (fence.of_lanes != nullptr) lanes_.push_back(*fence.of_lanes);
  nodes_.push_back({{earlier, 0}, fence.who, fence.of_block, fence.of_wave, fence.of_thread, lanes});
  const auto made = static_cast<Knowledge>(nodes_.size() - 1);
  first_fence_.try_emplace(Stamp{fence.who}.block(), made);
  return made;
}

// Looks only one step back, which is enough that a thread that spins makes no nodes.
bool Ordering::includes(Knowledge whole, Knowledge part) const {
  if (part == 0 || whole == part) return true;
  return whole != 0 && (nodes_[whole].parents[0] == part || nodes_[whole].parents[1] == part);
}

Ordering::Knowledge Ordering::join(Knowledge a, Knowledge b) {
  if (includes(a, b)) return a;
  if (includes(b, a)) return b;
  nodes_.push_back({{a, b}});
  return static_cast<Knowledge>(nodes_.size() - 1);
}

void Ordering::release(Address word, std::uint64_t block, bool shared, Knowledge for_device,
                       Knowledge for_block) {
  Word& held = words_[word];
  if (held.block != block) held.for_block = 0;
  held.block = block;
  if (!shared) held.for_device = join(held.for_device, for_device);
  if (shared || for_block != for_device) held.for_block = join(held.for_block, for_block);
}

Ordering::Knowledge Ordering::acquire(Address word, std::uint64_t block, Knowledge known) {
  const auto found = words_.find(word);
  if (found == words_.end()) return known;
  known = join(known, found->second.for_device);
  return found->second.block == block ? join(known, found->second.for_block) : known;
}

void Ordering::visit(const Node& node) {
  for (const Knowledge parent : node.parents) {
    if (parent != 0) frontier_.push(parent);
  }
  if (node.who == 0) return;
  const Stamp fence{node.who};
  const auto raise = [&](Scope scope, unsigned member, std::uint32_t clock) {
    if (clock == 0) return;
    std::uint32_t& known = clocks_[key(fence.block(), scope, member)];
    known = std::max(known, clock);
  };
  const unsigned wave = fence.thread() / wave_size_;
  raise(kBlock, 0, node.of_block);
  raise(kWave, wave, node.of_wave);
  raise(kThread, fence.thread(), node.of_thread);
  for (int lane = 0; node.lanes >= 0 && lane < wave_size_; ++lane) {
    raise(kThread, wave * wave_size_ + lane, lanes_[node.lanes][lane]);
  }
}

bool Ordering::seen(const Stamp& access) const {
  const auto before = [&](Scope scope, unsigned member) {
    const auto found = clocks_.find(key(access.block(), scope, member));
    return found != clocks_.end() && access.clock < found->second;
  };
  return before(kThread, access.thread()) || before(kBlock, 0) || before(kWave, access.thread() / wave_size_);
}

bool Ordering::covers(Knowledge known, const Stamp& access) {
  const auto first = first_fence_.find(access.block());
  if (known == 0 || first == first_fence_.end()) return false;
  if (known != root_) {
    root_ = known;
    frontier_ = {};
    frontier_.push(known);
    clocks_ = decltype(clocks_)();
  }
  while (!seen(access)) {
    if (frontier_.empty() || frontier_.top() < first->second) return false;
    const Knowledge newest = frontier_.top();
    while (!frontier_.empty() && frontier_.top() == newest) frontier_.pop();
    visit(nodes_[newest]);
  }
  return true;
}

}  // namespace kg::sim
