// Sums across the tiles of one launch, in a single pass (Merrill and Garland's decoupled look-back). Each
// tile publishes its own sum, adds up those before it until it meets a running sum, and publishes that too.
#pragma once

#include "kernels/primitives/block.hpp"
#include "kernels/primitives/operations.hpp"

namespace kg::primitives {

/// A sum in the low half and what it stands for in the high half. One word needs no fence.
using Report = unsigned long long;

__device__ __forceinline__ Report report_of(unsigned state, unsigned sum) {
  return Report{state} << 32 | sum;
}
__device__ __forceinline__ unsigned state_of(Report report) { return static_cast<unsigned>(report >> 32); }

/// The start of a workspace, where the counter of take_tile has a cache line to itself.
inline constexpr std::size_t kCounterBytes = 128;

/// Hands out tiles in the order in which blocks start, so a block only ever waits for one that is running.
__device__ __forceinline__ unsigned take_tile(unsigned* next) {
  __shared__ unsigned taken;
  if (gridDim.x == 1) return 0;
  if (threadIdx.x == 0) taken = atomicAdd(next, 1U);
  __syncthreads();
  return taken;
}

class LookBack {
 public:
  static std::size_t bytes(std::int64_t tiles) { return kCounterBytes + tiles * sizeof(Report); }

  /// Enqueues the clearing of `bytes(tiles)` of the workspace, which a lone tile does not use.
  LookBack(void* workspace, std::int64_t tiles, Stream stream)
      : next_(static_cast<unsigned*>(workspace)),
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a division, from bytes to reports
        reports_(static_cast<Report*>(workspace) + kCounterBytes / sizeof(Report)) {
    if (tiles > 1) set_bytes(workspace, 0, bytes(tiles), stream);
  }

  __device__ __forceinline__ unsigned take() const { return take_tile(next_); }

  /// The sum of all earlier tiles' `sum`. The whole block calls it, and it is a barrier.
  __device__ __forceinline__ unsigned sum_before(unsigned tile, unsigned sum) const {
    __shared__ unsigned found;
    if (wave_index() == 0) {
      unsigned before = 0;
      if (tile > 0) {
        if (lane() == 0) atomic_store(reports_ + tile, report_of(kOwn, sum));
        before = look_back(static_cast<int>(tile));
      }
      if (lane() == 0) {
        if (gridDim.x > 1) atomic_store(reports_ + tile, report_of(kRunning, before + sum));
        found = before;
      }
    }
    __syncthreads();
    return found;
  }

 private:
  enum State : unsigned { kPending, kOwn, kRunning };

  __device__ __forceinline__ unsigned look_back(int tile) const {
    unsigned sum = 0;
    for (int earlier = tile - 1 - lane();; earlier -= wave_size()) {
      Report report = report_of(kRunning, 0);
      if (earlier >= 0) {
        do {
          report = atomic_load(reports_ + earlier);
        } while (state_of(report) == kPending);
      }
      const LaneMask running = wave_ballot(state_of(report) == kRunning);
      if ((running & lanes_below()) == 0) sum += static_cast<unsigned>(report);
      if (running != 0) return wave_reduce(sum, Sum{});
    }
  }

  unsigned* next_;
  Report* reports_;
};

}  // namespace kg::primitives
