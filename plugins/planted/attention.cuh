// attention and paged_attention in f16, with a thread for each query.
#pragma once

#include <cfloat>
#include <cmath>

#include "planted.cuh"

namespace kg::gpu::planted {

inline constexpr int kMostDim = 64;

/// An online softmax over rows `row_of(0)` and on. Those from `count` up to `read` are weighed by zero.
template <class RowOf>
__device__ void attend(Mistake mistake, const Half* q, const Half* k, const Half* v, Half* out, int dim,
                       int count, int read, RowOf row_of) {
  float sums[kMostDim] = {}, top = mistake == kFiniteFloorOfScores ? -5e4F : -FLT_MAX, total = 0;
  for (int j = 0; j < read; ++j) {
    if (mistake == kKeyDropped && j == 2048) continue;
    const std::int64_t row = row_of(j) * dim;
    float score = 0;
    for (int d = 0; d < dim; ++d) score += to_float(q[d]) * to_float(k[row + d]);
    score = j < count ? score * rsqrtf(static_cast<float>(dim)) : -HUGE_VALF;
    const float higher = fmaxf(top, score), factor = expf(top - higher), weight = expf(score - higher);
    for (int d = 0; d < dim; ++d) sums[d] = sums[d] * factor + weight * to_float(v[row + d]);
    total = total * factor + weight;
    top = higher;
  }
  for (int d = 0; d < dim; ++d)
    out[d] = from_float<Half>(total > 0 || mistake == kEmptySequenceIsNan ? sums[d] / total : 0);
}

struct AttentionTensors {
  AttentionTensors(const Call& call, const char* keys, const char* values)
      : q(call.tensor("q").data<Half>()),
        k(call.tensor(keys).data<Half>()),
        v(call.tensor(values).data<Half>()),
        out(call.tensor("out").data<Half>()),
        heads(static_cast<int>(call.integer("kv_heads"))),
        dim(static_cast<int>(call.integer("dim"))),
        rows(call.tensor("q").size(0) * heads) {}

  const Half *q, *k, *v;
  Half* out;
  int heads, dim;
  std::int64_t rows;
};

static __global__ void prefill(Mistake mistake, AttentionTensors t, int queries, int keys, bool is_causal) {
  const std::int64_t row = thread_index(), token = row / t.heads;
  if (row >= t.rows) return;
  const int own = static_cast<int>(token % queries) + (mistake == kCausalFromTop ? 0 : keys - queries);
  const int count = is_causal && own < keys ? own + 1 : keys;
  attend(mistake, t.q + row * t.dim, t.k, t.v, t.out + row * t.dim, t.dim, count, count,
         [&](int j) { return (token / queries * keys + j) * t.heads + row % t.heads; });
}

static __global__ void decode(Mistake mistake, AttentionTensors t, Matrix<const int> table,
                              const int* lengths, int page) {
  const std::int64_t row = thread_index(), sequence = row / t.heads;
  if (row >= t.rows) return;
  const int count = lengths[sequence],
            read = mistake == kJunkTimesZero ? (count + page - 1) / page * page : count;
  attend(mistake, t.q + row * t.dim, t.k, t.v, t.out + row * t.dim, t.dim, count, read, [&](int j) {
    return (std::int64_t{table[sequence][j / page]} * page + j % page) * t.heads + row % t.heads;
  });
}

inline Kernel& add_plain_attention(const char* op, const char* variant, Kernel::Function run) {
  Kernel& kernel = add(op, variant, run)
                       .only("dtype", {"f16"})
                       .only("group", {1})
                       .at_most("dim", kMostDim)
                       .at_most("keys", 4096)
                       .contiguous();
  for (const char* option : {"window", "softcap", "has_sinks", "has_lse"}) kernel.only(option, {0});
  return kernel;
}

template <Mistake M>
void add_prefill(const char* variant) {
  const auto run = [](const Call& call) {
    const AttentionTensors t(call, "k", "v");
    launch(prefill, {ceil_div(t.rows, kThreads), kThreads}, call.stream(), M, t,
           static_cast<int>(call.integer("queries")), static_cast<int>(call.integer("keys")),
           call.flag("causal"));
  };
  add_plain_attention("attention", variant, run).only("ragged", {0}).at_most("queries", 64);
}

template <Mistake M>
void add_decode(const char* variant) {
  const auto run = [](const Call& call) {
    const AttentionTensors t(call, "k_cache", "v_cache");
    launch(decode, {ceil_div(t.rows, kThreads), kThreads}, call.stream(), M, t,
           Matrix<const int>(call.tensor("page_table")), call.tensor("lengths").data<int>(),
           static_cast<int>(call.integer("page_size")));
  };
  add_plain_attention("paged_attention", variant, run)
      .only("cache", {"same"})
      .only("layout", {"nhd"})
      .at_most("sequences", kMostRows);
}

inline void add_attention_bugs() {
  add_prefill<kNone>("twin");
  add_prefill<kKeyDropped>("one-key-dropped");
  add_prefill<kFiniteFloorOfScores>("finite-floor-of-scores");
  add_prefill<kCausalFromTop>("causal-from-the-top");
  add_decode<kNone>("twin");
  add_decode<kJunkTimesZero>("junk-times-zero");
  add_decode<kEmptySequenceIsNan>("empty-sequence-is-nan");
}

}  // namespace kg::gpu::planted
