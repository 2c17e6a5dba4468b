// What the kernels of attention and paged_attention are given.
#pragma once

#include <algorithm>
#include <cmath>
#include <kernelgate/gpu.hpp>

namespace kg::gpu::attention {

/// A tensor of [tokens, heads, dim].
template <class T>
struct Heads {
  explicit Heads(const Tensor& tensor)
      : data(tensor.data<T>()), token_stride(tensor.stride(0)), head_stride(tensor.stride(1)) {}

  __device__ __forceinline__ T* at(std::int64_t token, int head) const {
    return data + token * token_stride + head * head_stride;
  }

  T* data;
  std::int64_t token_stride, head_stride;
};

template <class T>
struct Queries {
  explicit Queries(const Call& call)
      : q(call.tensor("q")),
        out(call.tensor("out")),
        sinks(call.optional<const float>("sinks")),
        lse(call.optional<float>("lse")),
        tokens(call.tensor("q").size(0)),
        heads(static_cast<int>(call.tensor("q").size(1))),
        group(static_cast<int>(call.integer("group"))),
        dim(static_cast<int>(call.integer("dim"))),
        behind(call.integer("window") > 0 ? static_cast<int>(call.integer("window")) : INT32_MAX),
        scale(static_cast<float>(call.real("scale"))),
        softcap(static_cast<float>(call.real("softcap"))) {}

  __device__ __forceinline__ float sink(int head) const {
    return sinks != nullptr ? sinks[head] : -HUGE_VALF;
  }

  Heads<const T> q;
  Heads<T> out;
  const float* sinks;
  float* lse;
  std::int64_t tokens;
  int heads, group, dim;
  int behind;  ///< How many keys before its own a query sees.
  float scale, softcap;
};

/// A run of queries of one head of one sequence. Queries and keys count from the sequence's first.
struct Run {
  __device__ __forceinline__ int clamped(std::int64_t key) const {
    return static_cast<int>(key < 0 ? 0 : key > keys ? keys : key);
  }
  __device__ __forceinline__ int first_key(int query) const { return clamped(own_key + query - behind); }
  __device__ __forceinline__ int past_key(int query) const { return clamped(own_key + query + ahead + 1); }

  int token, count;  ///< The first of the run, and how many it has. It may have none.
  int head, kv_head;
  int key_token, keys;   ///< Of the sequence.
  std::int64_t own_key;  ///< Beside the run's first query.
  int behind, ahead;
};

template <class T>
struct Prefill : Queries<T> {
  /// `run_length` queries go to a block or to a team.
  Prefill(const Call& call, int run_length)
      : Queries<T>(call),
        k(call.tensor("k")),
        v(call.tensor("v")),
        q_offsets(call.tensor("q_offsets").data<const int>()),
        k_offsets(call.tensor("k_offsets").data<const int>()),
        length(run_length),
        runs_of_head(static_cast<int>(ceil_div(call.integer("max_queries"), run_length))),
        runs(call.integer("batch") * this->heads * runs_of_head),
        ahead(call.flag("causal") ? 0 : this->behind) {}

  /// A head's last queries come first, since under a causal mask they take longest.
  __device__ __forceinline__ Run run(std::int64_t number) const {
    if (number >= runs) return {};
    const auto line = static_cast<int>(number / runs_of_head);
    const int sequence = line / this->heads, head = line % this->heads;
    const int first =
        (runs_of_head - 1 - static_cast<int>(number - std::int64_t{line} * runs_of_head)) * length;
    const int left = q_offsets[sequence + 1] - q_offsets[sequence] - first;
    const int keys = k_offsets[sequence + 1] - k_offsets[sequence];
    if (left <= 0) return {};
    return {q_offsets[sequence] + first,
            left < length ? left : length,
            head,
            head / this->group,
            k_offsets[sequence],
            keys,
            keys - left,
            this->behind,
            ahead};
  }

  Heads<const T> k, v;
  const int *q_offsets, *k_offsets;
  int length, runs_of_head;
  std::int64_t runs;
  int ahead;
};

}  // namespace kg::gpu::attention
