// Softmax over rows too wide for the registers of one block. A row is cut into segments, each of which is
// summarised before any is normalised.
#pragma once

#include "kernels/primitives/look_back.hpp"
#include "softmax.cuh"

namespace kg::gpu::rowwise {

/// Of some elements: the largest, and the sum of exp(x - top).
struct alignas(8) Summary {
  float top, total;
};

__device__ __forceinline__ void raise_top(Summary& summary, float top) {
  summary = {top, summary.total * fast_exp(summary.top - top)};
}

template <class T, int N, int Items>
__device__ __forceinline__ void add_packs(Summary& summary, const Share& share,
                                          const Vec<T, N> (&packs)[Items]) {
  raise_top(summary, largest(share, packs, summary.top));
  share.each<Items>([&](int item) { exponentials(packs[item], summary.top, summary.total); });
}

/// From each thread's own. The whole block calls it, once.
__device__ __forceinline__ Summary of_block(Summary summary) {
  __shared__ WaveResults<float> tops;
  __shared__ WaveResults<float> totals;
  raise_top(summary, team_max(summary.top, tops));
  return {summary.top, team_sum(summary.total, totals)};
}

/// A wave merges the summaries `part_at(0)` to `part_at(count - 1)`.
template <class Part>
__device__ __forceinline__ Summary merged(unsigned count, Part part_at) {
  Summary all{kLowest, 0};
  for (unsigned i = lane(); i < count; i += wave_size()) {
    const Summary part = part_at(i);
    raise_top(all, fmaxf(all.top, part.top));
    all.total += part.total * fast_exp(part.top - all.top);
  }
  raise_top(all, wave_reduce(all.top, wave_size(), Larger()));
  return {all.top, wave_reduce(all.total, wave_size(), Plus())};
}

template <class T, int N, int Items>
__device__ __forceinline__ void read_streaming(const Share& share, Vec<T, N> (&packs)[Items], const T* row) {
  share.each<Items>([&](int item) { packs[item] = load_streaming<N>(share.at<N>(row, item)); });
}

template <class T, int N, int Items>
__device__ __forceinline__ void write_normalised(const Share& share, const Vec<T, N> (&packs)[Items],
                                                 Summary of_row, T* row) {
  const float factor = inverse_or_zero(of_row.total);
  share.each<Items>([&](int item) {
    float unused = 0;
    store_streaming(share.at<N>(row, item), scaled<T>(exponentials(packs[item], of_row.top, unused), factor));
  });
}

/// The first `summarised` rows are normalised, and the others summarised. A segment is that many tiles.
template <class T, int N>
__global__ void __launch_bounds__(kMaxThreads)
    twice_read_softmax_kernel(Tiling tiling, Rows<const T> x, Rows<T> y, Summary* summaries, unsigned segment,
                              unsigned summarised) {
  const unsigned row = tiling.row();
  const unsigned begin = blockIdx.x * segment;
  const unsigned end = begin + segment < tiling.tiles ? begin + segment : tiling.tiles;
  Summary* const of_row = summaries + std::int64_t{row} * gridDim.x;
  Vec<T, N> packs[kItems] = {};
  Summary summary{kLowest, 0};
  await_previous_kernel();

  if (row < summarised) {
    for (unsigned tile = begin; tile < end; ++tile) {
      const Share share = tiling.share(tile);
      read_streaming(share, packs, x[row]);
      if (tile == begin) summary = merged(gridDim.x, [&](unsigned i) { return of_row[i]; });
      write_normalised(share, packs, summary, y[row]);
    }
    return;
  }

  for (unsigned tile = begin; tile < end; ++tile) {
    const Share share = tiling.share(tile);
    share.read(packs, x[row]);
    add_packs(summary, share, packs);
  }
  summary = of_block(summary);
  if (threadIdx.x == 0) of_row[blockIdx.x] = summary;
}

/// A summary as one word, which needs no fence. It is never zero, since a top of 0 adds 1 to its total.
using Published = unsigned long long;

/// Packs for each thread. A block spends much of its life waiting, so the rate follows from how much the
/// registers hold.
inline constexpr int kHeldItems = 12;
/// A constant, since offsets that are known when compiling take no registers.
inline constexpr int kHeldThreads = 128;

/// The block's tile of another row, so that the block which gets it need not wait for memory.
template <int N, class T>
__device__ __forceinline__ void prefetch_tile(const Share& share, const T* row) {
  constexpr int kStep = kPrefetchBytes / sizeof(Vec<T, N>);
  const auto thread = static_cast<int>(threadIdx.x);
  const T* const tile = share.at<N>(row, 0) - thread * N;
#pragma unroll
  for (int i = 0; i * kStep < kHeldItems; ++i) {
    const int pack = static_cast<int>(share.step(i) + thread) * kStep;
    if (pack < share.reach + thread) prefetch(tile + pack * N);
  }
}

/// A block holds one tile in registers until the row's other blocks have published theirs. So the device must
/// be able to run a whole row at once. `next` and `published` start as zeros.
template <class T, int N>
__global__ void __launch_bounds__(kHeldThreads)
    once_read_softmax_kernel(Tiling tiling, Rows<const T> x, Rows<T> y, unsigned* next, Published* published,
                             unsigned rows_ahead) {
  __shared__ Summary of_row;
  const unsigned turn = primitives::take_tile(next);
  const unsigned row = turn / tiling.tiles;
  const unsigned tile = turn % tiling.tiles;
  Share share = tiling.share(tile);
  share.team = kHeldThreads;
  Vec<T, N> packs[kHeldItems];
  read_streaming(share, packs, x[row]);
  if (rows_ahead < tiling.rows - row) prefetch_tile<N>(share, x[row + rows_ahead]);
  Summary own{kLowest, 0};
  add_packs(own, share, packs);
  own = of_block(own);

  if (wave_index() == 0) {
    Published* const parts = published + (turn - tile);
    if (lane() == 0) atomic_store(parts + tile, bit_cast<Published>(own));
    const Summary all = merged(tiling.tiles, [&](unsigned i) {
      if (i == tile) return own;
      Published word = 0;
      while (word == 0) word = atomic_load(parts + i);
      return bit_cast<Summary>(word);
    });
    if (lane() == 0) of_row = all;
  }
  __syncthreads();
  write_normalised(share, packs, of_row, y[row]);
}

}  // namespace kg::gpu::rowwise
