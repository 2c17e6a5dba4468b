// Counts the work of one launch, instruction by instruction.
#pragma once

#include <kernelgate/counting_services.h>

#include <array>
#include <unordered_map>

#include "device/site.hpp"

namespace kg::device {

class LaunchState;

/// What the host asked for in kg_counting_services.
struct CountedCall {
  bool is_whole;
  void (*visit)(void* host, const kg_launch_counts* launch);
  void* host;
};

struct InstructionUnit {
  static constexpr int kFree = -1;

  int count = kFree;  ///< The KG_COUNT_ of the unit that executes it.
  std::uint32_t matrix_cycles = 0;
};

/// The lanes of one instruction at their addresses.
struct CountedAccess {
  Site site;
  std::uint64_t lanes;
  const Address* at;
  unsigned bytes;
};

/// How shared memory serves one instruction. Its lanes take turns in groups, and only those of a group can
/// conflict.
struct BankLayout {
  /// Groups of neighbours, each of which could fill every bank.
  static BankLayout of_neighbours(unsigned banks, unsigned bytes, unsigned widening = 1);

  unsigned banks;
  std::uint64_t groups[16] = {};
};

class CostCounter {
 public:
  /// `classify()` gives its InstructionUnit, and is called only the first time.
  template <class Classify>
  void add_instruction(Site site, unsigned idle_lanes, const Classify& classify) {
    const auto [entry, is_new] = sites_.try_emplace(site);
    SiteCounts& own = entry->second;
    if (is_new) own.unit = classify();
    ++instructions_;
    if (own.unit.count == InstructionUnit::kFree) return;
    ++own.counts[own.unit.count];
    own.counts[KG_COUNT_MATRIX_CYCLES] += own.unit.matrix_cycles;
    if (own.unit.count != KG_COUNT_SCALAR) own.counts[KG_COUNT_IDLE_LANES] += idle_lanes;
  }
  void add_global(const CountedAccess& access, unsigned transaction_bytes);
  void add_shared(const CountedAccess& access, const BankLayout& layout);
  /// For a unit that moves whole rows of shared memory, and so meets no conflict.
  void add_shared_rows(const CountedAccess& access);
  void add_spill(const CountedAccess& access);

  /// Whether so many blocks are enough of a sample.
  /// Call it as each ends. Blocks that differ, as under a causal mask, need the whole sample.
  bool has_enough_after(std::uint64_t blocks);
  void report(const LaunchState& launch, const CountedCall& call) const;

  static constexpr std::uint64_t kLeastBlocks = 4, kMostBlocks = 32;

 private:
  struct SiteCounts {
    InstructionUnit unit;
    std::array<std::uint64_t, KG_COUNT_KINDS> counts{};
  };

  std::unordered_map<Site, SiteCounts> sites_;
  std::uint64_t instructions_ = 0;
  std::uint64_t instructions_before_block_ = 0, least_of_a_block_ = UINT64_MAX, most_of_a_block_ = 0;
};

}  // namespace kg::device
