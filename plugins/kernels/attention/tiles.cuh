// Attention on matrix cores, for any vendor. `Tile` is its product of 16 x 16 x 16, whose own rows are
// queries.
#pragma once

#include "kernels/attention/arguments.cuh"
#include "kernels/matrix/product.hpp"

namespace kg::gpu::attention {

/// The online softmax of a wave's 16 queries, and their sums.
template <class Tile, int Dim>
class TileSoftmax {
 public:
  /// `top_query` is the first of the wave's, within the run.
  template <class T>
  __device__ __forceinline__ TileSoftmax(const Queries<T>& a, const Run& run, int top_query)
      : to_tanh_(a.softcap > 0 ? a.scale / a.softcap : 0),
        to_bits_((a.softcap > 0 ? a.softcap : a.scale) * kLog2E),
        top_query_(top_query),
        first_for_all_(run.first_key(top_query + 15)),
        past_for_all_(run.past_key(top_query)) {
#pragma unroll
    for (int o = 0; o < Tile::kOwn; ++o) {
      first_[o] = run.first_key(top_query + Tile::own_row(o));
      past_[o] = run.past_key(top_query + Tile::own_row(o));
      top_[o] = a.sink(run.head) * kLog2E;
      total_[o] = a.sinks != nullptr && Tile::other_row(0) == 0 ? 1 : 0;
    }
  }

  /// Turns the products with the keys from `first_key` on into their weights, and scales the sums to match.
  template <int Count>
  __device__ __forceinline__ void weigh(float (&scores)[Count], int first_key) {
    if (to_tanh_ > 0) {
#pragma unroll
      for (int e = 0; e < Count; ++e) scores[e] = tanhf(scores[e] * to_tanh_);
    }
    if (first_key < first_for_all_ || Count / Tile::kSums * 16 > past_for_all_ - first_key) {
#pragma unroll
      for (int e = 0; e < Count; ++e) {
        const int key = Tile::other_row(e);
        if (key < first_[Tile::own(e)] - first_key || key >= past_[Tile::own(e)] - first_key)
          scores[e] = -HUGE_VALF;
      }
    }
    float shift[Tile::kOwn], factor[Tile::kOwn];
#pragma unroll
    for (int o = 0; o < Tile::kOwn; ++o) {
      float top = -HUGE_VALF;
#pragma unroll
      for (int e = 0; e < Count; ++e) top = Tile::own(e) == o ? fmaxf(top, scores[e]) : top;
      top = fmaxf(top_[o], Tile::over_row(top, [](float x, float y) { return fmaxf(x, y); }) * to_bits_);
      shift[o] = top > -HUGE_VALF ? top : 0;
      factor[o] = Tile::exp2(top_[o] - shift[o]);
      top_[o] = top;
      total_[o] *= factor[o];
    }
#pragma unroll
    for (int e = 0; e < Count; ++e) {
      scores[e] = Tile::exp2(scores[e] * to_bits_ - shift[Tile::own(e)]);
      total_[Tile::own(e)] += scores[e];
    }
#pragma unroll
    for (int e = 0; e < kSums; ++e) sums[e] *= factor[Tile::own(e)];
  }

  template <class T>
  __device__ __forceinline__ void write(const Queries<T>& a, const Run& run) const {
#pragma unroll
    for (int o = 0; o < Tile::kOwn; ++o) {
      const float total = Tile::over_row(total_[o], [](float x, float y) { return x + y; });
      const float factor = total > 0 ? 1 / total : 0;
      const int query = top_query_ + Tile::own_row(o);
      if (query >= run.count) continue;
      T* out = a.out.at(run.token + query, run.head);
#pragma unroll
      for (int e = 0; e < kSums; e += Tile::kAdjacent) {
        Vec<float, Tile::kAdjacent> values;
#pragma unroll
        for (int i = 0; i < Tile::kAdjacent; ++i) values[i] = sums[e + i] * factor;
        if (Tile::own(e) == o) store(out + Tile::other_row(e), from_float<T>(values));
      }
      if (a.lse != nullptr && Tile::other_row(0) == 0)
        a.lse[run.head * a.tokens + run.token + query] = top_[o] / kLog2E + logf(total);
    }
  }

  static constexpr int kSums = Dim / 16 * Tile::kSums;
  float sums[kSums] = {};

 private:
  static constexpr float kLog2E = 1.4426950408889634F;

  float to_tanh_, to_bits_;
  int top_query_, first_for_all_, past_for_all_;
  int first_[Tile::kOwn], past_[Tile::kOwn];
  float top_[Tile::kOwn];    ///< As a power of two.
  float total_[Tile::kOwn];  ///< Over this lane's keys.
};

inline constexpr int kWavesOfBlock = 4;
inline constexpr int kQueriesOfBlock = 16 * kWavesOfBlock;

/// Rows from `count` on become zeros.
template <int Rows, int Dim, class T>
__device__ __forceinline__ void stage_rows(T (*to)[Dim + 8], const T* from, std::int64_t stride, int count,
                                           int threads) {
  constexpr int kInFlight = Rows > 16 ? 4 : 2;  // Rows are few where registers are scarce.
#pragma unroll kInFlight
  for (int piece = static_cast<int>(threadIdx.x); piece < Rows * Dim / 8; piece += threads) {
    const int row = piece / (Dim / 8), column = piece % (Dim / 8) * 8;
    store(&to[row][column], row < count ? load<8>(from + row * stride + column) : Vec<T, 8>{});
  }
}

/// Queries that are too long for a wave's registers stay in dynamic shared memory, of this size. Else 0.
template <class Tile>
__host__ __device__ constexpr std::size_t bytes_of_staying_queries(int dim, int lanes) {
  return dim > Tile::longest_held_row(lanes) ? kQueriesOfBlock * (dim + 8) * 2 : 0;
}

template <class Tile, class T, int Dim>
__global__ void __launch_bounds__(kWavesOfBlock* Tile::kMostLanes) attend_in_tiles(Prefill<T> a) {
  constexpr bool kQueriesStay = bytes_of_staying_queries<Tile>(Dim, Tile::kLanes) != 0;
  constexpr int kMostKeys = Dim > 128 || sizeof(typename Tile::Fragment) > 16 ? 32 : 64;
  constexpr int kKeys = kQueriesStay ? kMostKeys / 2 : kMostKeys, kStride = Dim + 8,
                kThreads = kWavesOfBlock * Tile::kLanes;
  // Keys and then values, or at first the queries that do not stay. The padding spreads rows over the banks.
  __shared__ __attribute__((aligned(16))) T rows[2 * kKeys][kStride];
  static_assert(kQueriesStay || 2 * kKeys >= kQueriesOfBlock);
  T(*const queries)[kStride] = kQueriesStay ? dynamic_shared<T[kStride]>() : rows;
  const Run run = a.run(blockIdx.x);
  if (run.count == 0) return;
  const int top = 16 * wave_index();
  stage_rows<kQueriesOfBlock, Dim>(queries, a.q.at(run.token, run.head), a.q.token_stride, run.count,
                                   kThreads);
  __syncthreads();
  typename Tile::Fragment q[Dim / 16];
  if constexpr (!kQueriesStay) {
#pragma unroll
    for (int d = 0; d < Dim / 16; ++d) q[d] = Tile::load(&queries[top][16 * d], kStride);
  }

  TileSoftmax<Tile, Dim> softmax(a, run, top);
  const int past = run.past_key(run.count - 1);
  for (int left = past - run.first_key(0); left > 0; left -= kKeys) {
    const int first = past - left;
    __syncthreads();
    stage_rows<kKeys, Dim>(rows, a.k.at(run.key_token + first, run.kv_head), a.k.token_stride, left,
                           kThreads);
    stage_rows<kKeys, Dim>(rows + kKeys, a.v.at(run.key_token + first, run.kv_head), a.v.token_stride, left,
                           kThreads);
    __syncthreads();
    if (top >= run.count) continue;
    float scores[kKeys / 16 * Tile::kSums] = {};
#pragma unroll
    for (int i = 0; i < kKeys / 16 * (Dim / 16); ++i) {
      const int d = i / (kKeys / 16), j = i % (kKeys / 16);
      if (kQueriesStay && j == 0) q[d] = Tile::load(&queries[top][16 * d], kStride);
      Tile::template multiply<T>(q[d], Tile::load(&rows[16 * j][16 * d], kStride), scores + j * Tile::kSums);
    }
    softmax.weigh(scores, first);
#pragma unroll
    for (int j = 0; j < kKeys / 16; ++j) {
      const auto weights = Tile::template rounded<T>(scores + j * Tile::kSums);
#pragma unroll
      for (int d = 0; d < Dim / 16; ++d)
        Tile::template multiply<T>(weights, Tile::load_turned(&rows[kKeys + 16 * j][16 * d], kStride),
                                   softmax.sums + d * Tile::kSums);
    }
  }
  softmax.write(a, run);
}

template <class Tile>
void launch_in_tiles(const Call& call) {
  matrix::with_half(call.tensor("q").dtype(), [&]<class T>(T) {
    const Prefill<T> a(call, kQueriesOfBlock);
    const int lanes = call.device().wave_size;
    with_constant<64, 128, 256>(a.dim, [&](auto dim) {
      launch(attend_in_tiles<Tile, T, dim()>,
             {a.runs, kWavesOfBlock * lanes, bytes_of_staying_queries<Tile>(dim(), lanes)}, call.stream(), a);
    });
  });
}

}  // namespace kg::gpu::attention
