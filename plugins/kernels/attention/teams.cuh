// Attention on the ordinary fp32 units. A team of up to 32 lanes holds a few queries, eight columns in each
// lane, and streams keys and values past them.
#pragma once

#include <bit>
#include <cfloat>

#include "kernels/attention/arguments.cuh"
#include "kernels/teams.cuh"

namespace kg::gpu::attention {

inline constexpr int kColumns = 8;
inline constexpr int kQueries = 4;
inline constexpr int kMostThreads = 256;
using Columns = Vec<float, kColumns>;

/// The log of the lanes in a team.
inline int team_shift(int dim) { return std::countr_zero(std::bit_ceil<unsigned>(dim / kColumns)); }

struct Member {
  __device__ Member(int shift, int dim)
      : team((std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) >> shift),
        lanes(1 << shift),
        column(static_cast<int>(threadIdx.x) % lanes * kColumns),
        has_columns(column < dim) {}

  std::int64_t team;
  int lanes, column;
  bool has_columns;
};

/// A softmax so far. The sums are weighted by exp(score - top).
struct Running {
  /// A sink is a key with no value.
  __device__ __forceinline__ void start(float sink) {
    top = fmaxf(sink, -FLT_MAX);
    total = sink > -HUGE_VALF ? 1 : 0;
    sums = {};
  }

  __device__ __forceinline__ void raise_top(float score) {
    const float higher = fmaxf(top, score), factor = fast_exp(top - higher);
    top = higher;
    total *= factor;
#pragma unroll
    for (int i = 0; i < kColumns; ++i) sums[i] *= factor;
  }

  __device__ __forceinline__ void add(float weight, float count, const Columns& values) {
    total += weight * count;
#pragma unroll
    for (int i = 0; i < kColumns; ++i) sums[i] += weight * values[i];
  }

  template <class T>
  __device__ __forceinline__ void write(const Queries<T>& a, std::int64_t token, int head, int column,
                                        float v_scale) {
    const float factor = total > 0 ? v_scale / total : 0;
#pragma unroll
    for (int i = 0; i < kColumns; ++i) sums[i] *= factor;
    store(a.out.at(token, head) + column, from_float<T>(sums));
    if (a.lse != nullptr && column == 0) a.lse[head * a.tokens + token] = top + logf(total);
  }

  Columns sums;
  float top, total;
};

/// Adds `count` keys. `keys.next(k, v)` loads the lane's part of the next, `keys.decode` makes floats of
/// that, and `sees(query, key)` is the mask. All the lanes of a wave call it together.
template <class T, class Keys, class Sees>
__device__ __forceinline__ void add_keys(const Queries<T>& a, const Member& member,
                                         const Columns (&q)[kQueries], int count, Keys keys, Sees sees,
                                         Running (&running)[kQueries]) {
  constexpr int kAtOnce = 4;
  for (int first = 0; wave_ballot(first < count) != 0; first += kAtOnce) {
    typename Keys::Pack k[kAtOnce] = {}, v[kAtOnce] = {};
#pragma unroll
    for (int j = 0; j < kAtOnce; ++j) {
      if (first + j < count && member.has_columns) keys.next(k[j], v[j]);
    }
    Vec<float, kQueries * kAtOnce> scores = {};
#pragma unroll
    for (int j = 0; j < kAtOnce; ++j) {
      if (first >= count) break;
      const Columns key = keys.decode(k[j]);
#pragma unroll
      for (int i = 0; i < kQueries * kColumns; ++i)
        scores[i / kColumns * kAtOnce + j] += q[i / kColumns][i % kColumns] * key[i % kColumns];
    }
    for (int flip = 1; flip < member.lanes; flip *= 2) {
      const auto others = shuffle_xor(scores, flip);
#pragma unroll
      for (int i = 0; i < kQueries * kAtOnce; ++i) scores[i] += others[i];
    }
    if (first >= count) continue;  // The team is done, and only takes part in the wave's exchanges.
#pragma unroll
    for (int r = 0; r < kQueries; ++r) {
      float top = -HUGE_VALF;
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) {
        float& score = scores[r * kAtOnce + j];
        score = a.softcap > 0 ? a.softcap * tanhf(score * a.scale / a.softcap) : score * a.scale;
        score = first + j < count && sees(r, first + j) ? score : -HUGE_VALF;
        top = fmaxf(top, score);
      }
      if (top > running[r].top) running[r].raise_top(top);
    }
#pragma unroll
    for (int j = 0; j < kAtOnce; ++j) {
      const Columns values = keys.decode(v[j]);
#pragma unroll
      for (int r = 0; r < kQueries; ++r)
        running[r].add(fast_exp(scores[r * kAtOnce + j] - running[r].top), 1, values);
    }
  }
}

}  // namespace kg::gpu::attention
