#include "emu/ptx/block_order.hpp"

#include <algorithm>

namespace kg::ptx {
namespace {

using Blocks = std::vector<std::size_t>;

/// Tarjan's search for strongly connected components, without recursion.
class ComponentFinder {
 public:
  explicit ComponentFinder(const std::vector<Blocks>& successors)
      : successors_(successors), number_(successors.size(), kDone), lowest_(successors.size()) {}

  /// The components among `members` that `head` leads to, last first. Each ends in its own head.
  std::vector<Blocks> components_after(std::size_t head, const Blocks& members) {
    for (const std::size_t member : members) number_[member] = kUnseen;
    number_[head] = kDone;
    std::vector<Blocks> components;
    for (const std::size_t root : successors_[head]) {
      if (number_[root] == kUnseen) search_from(root, components);
    }
    return components;
  }

 private:
  static constexpr std::size_t kUnseen = 0, kDone = ~std::size_t{0};

  void search_from(std::size_t root, std::vector<Blocks>& components) {
    Blocks open;
    std::vector<std::pair<std::size_t, std::size_t>> path;  // Each block with its next successor.
    const auto enter = [&](std::size_t block) {
      number_[block] = lowest_[block] = ++count_;
      open.push_back(block);
      path.emplace_back(block, 0);
    };
    for (enter(root); !path.empty();) {
      const std::size_t block = path.back().first;
      if (path.back().second < successors_[block].size()) {
        const std::size_t next = successors_[block][path.back().second++];
        if (number_[next] == kUnseen) enter(next);
        lowest_[block] = std::min(lowest_[block], number_[next]);
        continue;
      }
      path.pop_back();
      if (!path.empty()) lowest_[path.back().first] = std::min(lowest_[path.back().first], lowest_[block]);
      if (lowest_[block] != number_[block]) continue;
      for (components.emplace_back(); number_[block] != kDone; open.pop_back()) {
        components.back().push_back(open.back());
        number_[open.back()] = kDone;
      }
    }
  }

  const std::vector<Blocks>& successors_;
  Blocks number_, lowest_;
  std::size_t count_ = 0;
};

}  // namespace

Blocks order_blocks(const std::vector<Blocks>& successors) {
  ComponentFinder finder(successors);
  std::vector<Blocks> pending(1);
  for (std::size_t block = successors.size(); block-- > 0;) pending.front().push_back(block);
  Blocks order;
  while (!pending.empty()) {
    const Blocks component = std::move(pending.back());
    pending.pop_back();
    order.push_back(component.back());
    for (Blocks& inner : finder.components_after(component.back(), component))
      pending.push_back(std::move(inner));
  }
  return order;
}

}  // namespace kg::ptx
