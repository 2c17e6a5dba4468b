// How threads share out rows. The blockDim.x threads with one threadIdx.y are a team, which works on one
// row, a tile of packs at a time. A narrow row gets a small team, and many teams then share a block.
#pragma once

#include <algorithm>
#include <bit>

#include "early.cuh"
#include "packs.cuh"

namespace kg::gpu::rowwise {

/// The most packs of a tensor that a thread holds in registers.
inline constexpr int kItems = 4;
inline constexpr int kMaxThreads = 512;
/// Short of 2^32 by more than the last blocks can overshoot.
inline constexpr std::int64_t kMostRows = 4'000'000'000;

/// Whether this thread prefetches for its neighbours, whose packs follow its own.
template <class Pack>
__device__ __forceinline__ bool leads_prefetch() {
  return threadIdx.x % (kPrefetchBytes / sizeof(Pack)) == 0;
}

/// How many rows make up that fraction of the cache, and so how far ahead to prefetch.
inline unsigned rows_ahead(const Call& call, std::uint64_t row_bytes, int fraction = 20) {
  return 1 +
         static_cast<unsigned>(call.device().cache_bytes / fraction / std::max<std::uint64_t>(row_bytes, 1));
}

/// One thread's packs of a tile. Neighbouring threads take neighbouring packs.
struct Share {
  std::int64_t first;
  int reach;  ///< Packs from `first` to the end of the tile.
  unsigned team;

  __device__ unsigned step(int item) const { return item * team; }
  __device__ bool has(int item) const { return static_cast<int>(step(item)) < reach; }

  template <int N, class T>
  __device__ T* at(T* row, int item) const {
    return row + first * N + step(item) * N;
  }

  /// Issues all the loads before any is used.
  template <class T, int N>
  __device__ __forceinline__ void read(Vec<T, N> (&packs)[kItems], const T* row) const {
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      if (has(item)) packs[item] = load<N>(at<N>(row, item));
    }
  }

  template <class T, int N>
  __device__ __forceinline__ void write(T* row, int item, const Vec<T, N>& pack) const {
    store(at<N>(row, item), pack);
  }

  /// Calls `body(item)` for the items that the thread has. Unrolled, so that arrays stay in registers.
  template <int Items = kItems, class Body>
  __device__ __forceinline__ void each(Body body) const {
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      if (has(item)) body(item);
    }
  }
};

/// Rows and tiles are counted in 32 bits, which shortens the way to a thread's first load. Offsets are not.
struct Tiling {
  Tiling(std::int64_t row_count, std::int64_t packs, int tile_packs)
      : rows(static_cast<unsigned>(row_count)),
        tiles(static_cast<unsigned>(ceil_div(packs, tile_packs))),
        tile(tile_packs),
        last_tile(static_cast<unsigned>(packs - (tiles - std::int64_t{1}) * tile_packs)) {
    if (row_count > kMostRows) throw Unsupported("more than 4 billion rows");
  }

  /// The team's row, which in the last blocks may lie past the end.
  __device__ unsigned row() const { return (blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y; }

  /// The thread's part of a tile of the team's row. By default each tile has a block of its own.
  __device__ Share share(unsigned index = blockIdx.x) const {
    const unsigned packs = row() >= rows ? 0 : index + 1 == tiles ? last_tile : tile;
    return {static_cast<std::int64_t>(std::uint64_t{index} * tile + threadIdx.x),
            static_cast<int>(packs - threadIdx.x), blockDim.x};
  }

  unsigned rows, tiles;
  unsigned tile, last_tile;  ///< In packs.
};

struct Plan {
  Tiling tiling;
  Grid grid;
};

/// Packs for each thread: `items`, lowered until a small input has threads for every processor.
inline int items_for(const Call& call, std::int64_t packs, int items) {
  while (items > 1 && packs / items < 256 * call.device().processors) items /= 2;
  return items;
}

/// A team of at least that many threads: a power of two within a wave, or else whole waves.
inline int team_size(const Call& call, std::int64_t threads) {
  const int wave = call.device().wave_size;
  return static_cast<int>(threads < wave ? std::bit_ceil<std::uint64_t>(threads)
                                         : ceil_div(threads, wave) * wave);
}

/// `across` blocks for each of `groups`, which are spread over y and z.
inline Extent layered(std::int64_t across, std::int64_t groups) {
  constexpr std::int64_t kMaxGridY = 65535;
  const std::int64_t layers = std::max<std::int64_t>(ceil_div(groups, kMaxGridY), 1);
  return {across, ceil_div(groups, layers), layers};
}

/// `across` blocks for each group of rows. Blocks are whole waves, and have about `threads` threads.
inline Grid team_grid(const Call& call, std::int64_t rows, std::int64_t across, int team, int threads) {
  const auto useful = static_cast<int>(std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(rows, threads)));
  const int teams = std::max({1, call.device().wave_size / team, std::min(threads / team, useful)});
  return {layered(across, ceil_div(rows, teams)), {team, teams}};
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
  return plan_tiles(call, rows, packs, items_for(call, rows * packs, call.config("items")));
}

/// A team for each row, which takes it as one tile wherever its registers suffice.
inline Plan plan_teams(const Call& call, std::int64_t rows, std::int64_t packs, int wanted_items) {
  const std::int64_t items = std::clamp<std::int64_t>(ceil_div(packs, kMaxThreads),
                                                      items_for(call, rows * packs, wanted_items), kItems);
  const int team = team_size(call, std::min<std::int64_t>(ceil_div(packs, items), kMaxThreads));
  return {{rows, packs, static_cast<int>(team * items)},
          team_grid(call, rows, packs > 0 ? 1 : 0, team, call.config("threads"))};
}

}  // namespace kg::gpu::rowwise
