// The global memory that a launch may use: the call's tensors, and what launchers allocated.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "device/cost_counter.hpp"
#include "device/region.hpp"
#include "device/waivers.hpp"

namespace kg::device {

struct LaunchEstimate {
  double accesses;
  double bytes;  ///< Of the buffers that it uses.
};

/// What the host said about one call of a kernel, in kg_services.watch: its buffers, waivers and seed.
class WatchedCall {
 public:
  WatchedCall(const kg_watch& call, std::set<std::uint32_t>& used_waivers);
  /// For work that no `watch` came before: all of these allocations, by address and size, are open to it.
  explicit WatchedCall(const std::map<Address, std::uint64_t>& allocations);

  std::deque<Region> regions;
  Waivers waivers;
  std::uint64_t seed = 0;
  /// A finding has left memory in no state to go on with.
  bool stopped = false;
  int waits_since_stop = 0;
  bool is_of_triton = false;  ///< Whether Triton compiled the kernel that is running.
  std::optional<SampledCall> sampled;
  std::optional<CountedCall> counted;  ///< Only with `sampled`.
  /// If set, it is asked once the first block of a launch has ended. False stops the work.
  std::function<bool(const LaunchEstimate&)> may_go_on;
};

/// What launchers and kernels have allocated.
class Memory {
 public:
  /// Null if the host has too little. `state` is AccessRecord::kUnwritten, or kWritten if the host uses it
  /// too.
  void* allocate(std::uint64_t bytes, std::uint64_t state, const Trace& caller);
  /// Lets kernels use memory that the launcher itself owns.
  void adopt(void* memory, std::uint64_t bytes, const Trace& caller);
  /// The same for a region that the caller has made. It must overlap no other.
  Region& adopt(Region region, const Trace& caller);
  /// Takes an adopted region back, and leaves no trace of it.
  Region withdraw(Address begin);
  /// Whether an address is in an allocation or its margins, or in one that was freed lately.
  bool lies_in_heap(Address at) const;
  bool owns(const void* memory) const { return allocations_.contains(reinterpret_cast<Address>(memory)); }
  void release(const void* memory) { quarantine(memory); }
  /// Blocks remember the regions that they used, so this one stays, empty, until `end_launch`.
  void release_in_launch(const void* memory) {
    emptied_.emplace_back(quarantine(memory)).mapped().region.size = 0;
  }
  void end_launch() { emptied_.clear(); }
  /// See Region::forget_accesses.
  void forget_accesses() {
    for (auto& [begin, allocation] : allocations_) allocation.region.forget_accesses();
  }

  /// The region that holds `at`, or else null.
  Region* holding(WatchedCall& watch, Address at);
  /// "y[7,0] is 2 bytes past the end" for an access that no region holds, and the region that it names.
  std::pair<std::string, const Region*> explain(WatchedCall& watch, Address at, std::uint64_t bytes);
  /// Lets `region` say where it was allocated. Looking that up for every allocation would be slow.
  void name_origin(const Region& region);

  std::uint64_t allocated_bytes() const { return allocated_bytes_; }

  /// The size of the largest allocation. With none, it is what the host has free.
  std::optional<std::uint64_t> capacity;

 private:
  struct Allocation {
    Region region;
    Trace caller;
    void* block;  ///< With the margins; null if the launcher owns it.
  };
  using AllocationNode = std::map<Address, Allocation>::node_type;
  AllocationNode quarantine(const void* memory);

  std::map<Address, Allocation> allocations_;
  std::vector<AllocationNode> emptied_;
  /// Kept from malloc for a while, so that a stale pointer does not land in a new allocation.
  std::deque<Allocation> quarantined_;
  std::uint64_t allocated_bytes_ = 0, quarantined_bytes_ = 0;
};

}  // namespace kg::device
