// The order that fences and atomics give to accesses of different threads.
//
// A vector clock would need an entry for every block. Instead each fence adds a node to a graph, which says
// what accesses the fence covers. A thread or an atomic word has a view: one node and all its ancestors.
// To learn whether an access happens before a thread's next one, we search that thread's view.
#pragma once

#include <array>
#include <map>
#include <queue>
#include <unordered_map>
#include <vector>

#include "device/shadow_page.hpp"

namespace kg::device {

class HappensBefore {
 public:
  /// The index of a node. View 0 is empty.
  using View = std::uint32_t;
  /// For each lane of a wave, the clock before which its accesses are ordered.
  using LaneClocks = std::array<std::uint32_t, 64>;

  /// The accesses that are ordered before a fence: those before each of these clocks.
  struct Fence {
    std::uint64_t id;
    std::uint32_t of_block, of_wave, of_thread;
    const LaneClocks* of_lanes;      ///< May be null.
    std::uint32_t written_back = 0;  ///< The block's plain writes before this have left its cache.
  };

  explicit HappensBefore(int wave_size) : wave_size_(wave_size) {}

  View add(const Fence& fence, View earlier);
  View join(View a, View b);
  bool covers(View known, const AccessRecord& access, bool needs_write_back = false);

  /// In some machine code an atomic store looks like a plain one, and is known for a signal only once another
  /// wave polls it. This remembers what a wave's stores would release, from `clock` on.
  void note_stores(const Fence& fence, std::uint32_t clock, View earlier);
  /// What such a store released.
  View released_by(const AccessRecord& store);

  /// Leaves what a thread has fenced in an atomic word. A word in shared memory ends with its block.
  void release(Address word, std::uint64_t block, bool shared, View for_device, View for_block);
  View acquire(Address word, std::uint64_t block, View known);

  bool empty() const { return nodes_.size() <= 1; }

 private:
  struct Node {
    View parents[2];
    std::uint64_t id;  ///< 0 in a join.
    std::uint32_t of_block, of_wave, of_thread, written_back;
    std::int32_t lanes;  ///< In lanes_, or -1.
  };
  struct Word {
    View for_device = 0, for_block = 0;
    std::uint64_t block = 0;
  };

  struct NotedStores {
    Fence fence;
    std::uint32_t clock;
    View earlier;
  };

  bool includes(View whole, View part) const;
  void visit(const Node& node);
  bool seen(const AccessRecord& access, bool needs_write_back) const;

  int wave_size_;
  std::vector<Node> nodes_;
  std::vector<LaneClocks> lanes_;
  std::unordered_map<Address, Word> words_;
  std::unordered_map<std::uint64_t, View> first_fence_;  ///< By block.

  /// Most launches never ask, so the notes are sorted by wave only when one does.
  std::vector<NotedStores> unsorted_stores_;
  std::unordered_map<std::uint64_t, std::vector<NotedStores>> stores_by_wave_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, View> signals_;  ///< By a store's id and clock.

  // The last search goes on where it stopped, newest node first, since one root is asked many times.
  View root_ = 0;
  std::priority_queue<View> frontier_;
  std::unordered_map<std::uint64_t, std::uint32_t> clocks_;
};

}  // namespace kg::device
