// How threads share out rows. The blockDim.x threads with one threadIdx.y are a team, which works on one
// row, a tile of packs at a time. A narrow row gets a small team, and many teams then share a block.
#pragma once

#include <algorithm>
#include <bit>

#include "packs.cuh"

namespace kg::gpu::rowwise {

/// The most packs of a tensor that a thread holds in registers.
inline constexpr int kItems = 4;
inline constexpr int kMaxThreads = 512;

/// One thread's packs of a tile. Neighbouring threads take neighbouring packs.
struct Share {
  std::int64_t first;
  int reach;  ///< Packs from `first` to the end of the tile.

  __device__ unsigned step(int item) const { return item * blockDim.x; }
  __device__ bool has(int item) const { return static_cast<int>(step(item)) < reach; }

  /// Issues all the loads before any is used.
  template <class T, int N>
  __device__ __forceinline__ void read(Vec<T, N> (&packs)[kItems], const T* row) const {
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      if (has(item)) packs[item] = load<N>(row + first * N + step(item) * N);
    }
  }

  template <class T, int N>
  __device__ __forceinline__ void write(T* row, int item, const Vec<T, N>& pack) const {
    store(row + first * N + step(item) * N, pack);
  }

  /// Calls `body(item)` for the items that the thread has. Unrolled, so that arrays stay in registers.
  template <class Body>
  __device__ __forceinline__ void each(Body body) const {
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      if (has(item)) body(item);
    }
  }
};

struct Tiling {
  std::int64_t rows, packs;
  int tile;  ///< In packs.

  /// The team's row, which in the last blocks may lie past the end.
  __device__ std::int64_t row() const {
    return static_cast<std::int64_t>(blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
  }

  /// The thread's part of the tile that begins at pack `start` of the team's row.
  __device__ Share share(std::int64_t start) const {
    const std::int64_t left = row() < rows ? packs - start : 0;
    const auto place = static_cast<int>(threadIdx.x);
    return {start + place, (left < tile ? static_cast<int>(left) : tile) - place};
  }

  /// The same where each tile has a block of its own.
  __device__ Share share() const { return share(static_cast<std::int64_t>(blockIdx.x) * tile); }
};

struct Plan {
  Tiling tiling;
  Grid grid;
};

/// The tunable "items", lowered until a small input has threads for every processor.
inline int items_for(const Call& call, std::int64_t packs) {
  int items = call.config("items");
  while (items > 1 && packs / items < 256 * call.device().processors) items /= 2;
  return items;
}

/// A team of at least that many threads: a power of two within a wave, or else whole waves.
inline int team_size(const Call& call, std::int64_t threads) {
  const int wave = call.device().wave_size;
  return static_cast<int>(threads < wave ? std::bit_ceil<std::uint64_t>(threads)
                                         : ceil_div(threads, wave) * wave);
}

/// `across` blocks for each group of rows. Blocks are whole waves, and have about `threads` threads.
inline Grid team_grid(const Call& call, std::int64_t rows, std::int64_t across, int team, int threads) {
  constexpr std::int64_t kMaxGridY = 65535;
  const std::int64_t teams = std::max(
      {1, call.device().wave_size / team,
       static_cast<int>(std::min<std::uint64_t>(threads / team, std::bit_ceil<std::uint64_t>(rows)))});
  const std::int64_t groups = ceil_div(rows, teams);
  const std::int64_t layers = std::max<std::int64_t>(ceil_div(groups, kMaxGridY), 1);
  return {{across, ceil_div(groups, layers), layers}, {team, teams}};
}

/// A block for each tile, for ops whose packs are independent.
inline Plan plan_tiles(const Call& call, std::int64_t rows, std::int64_t packs, int items) {
  const int threads = call.config("threads");
  // Tiles of equal size, so that no row ends in a block that is nearly idle.
  const std::int64_t wanted = std::max<std::int64_t>(ceil_div(packs, threads * items), 1);
  const int team = team_size(call, ceil_div(packs, wanted * items));
  return {{rows, packs, team * items}, team_grid(call, rows, ceil_div(packs, team * items), team, threads)};
}

inline Plan plan_tiles(const Call& call, std::int64_t rows, std::int64_t packs) {
  return plan_tiles(call, rows, packs, items_for(call, rows * packs));
}

/// A team for each row, which takes it as one tile wherever its registers suffice.
inline Plan plan_teams(const Call& call, std::int64_t rows, std::int64_t packs) {
  const std::int64_t items =
      std::clamp<std::int64_t>(ceil_div(packs, kMaxThreads), items_for(call, rows * packs), kItems);
  const int team = team_size(call, std::min<std::int64_t>(ceil_div(packs, items), kMaxThreads));
  return {{rows, packs, static_cast<int>(team * items)},
          team_grid(call, rows, packs > 0 ? 1 : 0, team, call.config("threads"))};
}

}  // namespace kg::gpu::rowwise
