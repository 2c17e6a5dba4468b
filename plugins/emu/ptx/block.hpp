// One block of a cluster: its shared memory, its barriers and its mbarriers.
#pragma once

#include <deque>

#include "device/divergent_block.hpp"
#include "emu/ptx/warp.hpp"

namespace kg::ptx {

struct Barrier {
  unsigned arrived_warps = 0;
  std::optional<U32> expected_threads;  ///< Nothing if it waits for every thread.
  U32 warps_that_wait = 0;              ///< By their index in the block.
  U32 votes = 0, voters = 0;            ///< For bar.red.
  device::SyncPoint point;
};

/// What asynchronous copies add to it is put off until that completes a phase that a thread is asking about.
struct Mbarrier {
  struct Delivery {
    std::optional<U32> ticket;
    I64 bytes, arrivals;
  };

  device::AccessRecord initialised;
  I64 expected, pending, pending_bytes = 0;
  U32 phase = 0;
  std::deque<Delivery> deliveries{};
  std::optional<unsigned> agent{};
  device::SyncPoint current{}, completed{};
};

/// Four warps that do a wgmma together.
struct Warpgroup {
  struct Product {
    U32 ticket;
    /// All four warps read B. The first has checked this one cell by cell, and found these writes there. So
    /// the others need only come after them.
    std::optional<U64> checked_descriptor{};
    std::vector<device::AccessRecord> writes{};
  };

  std::vector<Product> products;  ///< One for each wgmma so far.
  std::optional<unsigned> agent;
};

struct Block {
  /// The variable that holds an address of the host, or else the nearest.
  device::Region& variable_near(Address at) {
    return *std::ranges::min_element(variables, {},
                                     [at](const device::Region& one) { return one.distance(at); });
  }

  unsigned rank = 0;
  std::array<U32, 3> index{};
  std::span<const std::unique_ptr<Warp>> warps;
  unsigned live_warps = 0;

  Address shared = 0;  ///< Where the host has its address 0.
  std::vector<device::Region> variables;
  Barrier barriers[Warp::kBarriers];
  std::map<U32, Mbarrier> mbarriers;  ///< By address.
  std::vector<Warpgroup> warpgroups;
};

}  // namespace kg::ptx
