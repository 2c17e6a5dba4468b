// The order that fences and atomics give to accesses of different threads.
//
// A vector clock would need an entry for every block. Instead a fence makes a node that says which accesses
// it covers, a thread or an atomic word knows a node and all that lies behind it, and a question searches.
#pragma once

#include <array>
#include <queue>
#include <unordered_map>
#include <vector>

#include "sim/region.hpp"

namespace kg::sim {

class Ordering {
 public:
  /// 0 knows nothing.
  using Knowledge = std::uint32_t;
  /// For each lane of a wave, the clock before which its accesses are known.
  using LaneClocks = std::array<std::uint32_t, 64>;

  /// The accesses that are ordered before a fence: those before each of these clocks.
  struct Fence {
    std::uint64_t who;
    std::uint32_t of_block, of_wave, of_thread;
    const LaneClocks* of_lanes;  ///< May be null.
  };

  explicit Ordering(int wave_size) : wave_size_(wave_size) {}

  Knowledge add(const Fence& fence, Knowledge earlier);
  Knowledge join(Knowledge a, Knowledge b);
  bool covers(Knowledge known, const Stamp& access);

  /// Leaves what a thread has fenced in an atomic word. A word in shared memory ends with its block.
  void release(Address word, std::uint64_t block, bool shared, Knowledge for_device, Knowledge for_block);
  Knowledge acquire(Address word, std::uint64_t block, Knowledge known);

  bool empty() const { return nodes_.size() <= 1; }

 private:
  struct Node {
    Knowledge parents[2];
    std::uint64_t who;  ///< 0 in a join.
    std::uint32_t of_block, of_wave, of_thread;
    std::int32_t lanes;  ///< In lanes_, or -1.
  };
  struct Word {
    Knowledge for_device = 0, for_block = 0;
    std::uint64_t block = 0;
  };

  bool includes(Knowledge whole, Knowledge part) const;
  void visit(const Node& node);
  bool seen(const Stamp& access) const;

  int wave_size_;
  std::vector<Node> nodes_;
  std::vector<LaneClocks> lanes_;
  std::unordered_map<Address, Word> words_;
  std::unordered_map<std::uint64_t, Knowledge> first_fence_;  ///< By block.

  // The last search goes on where it stopped, newest node first, since one root is asked many times.
  Knowledge root_ = 0;
  std::priority_queue<Knowledge> frontier_;
  std::unordered_map<std::uint64_t, std::uint32_t> clocks_;
};

}  // namespace kg::sim
