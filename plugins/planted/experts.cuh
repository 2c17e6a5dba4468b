// moe_route with a thread for each token, and moe_align with one for each expert.
#pragma once

#include <cmath>

#include "planted.cuh"

namespace kg::gpu::planted {

static __global__ void route(Mistake mistake, Matrix<const float> logits, Matrix<int> ids,
                             Matrix<float> weights, std::int64_t tokens, int experts, int k) {
  const std::int64_t token = thread_index();
  for (int round = 0; round < k && token < tokens; ++round) {
    int best = mistake == kNanTakenTwice ? 0 : -1;
    float top = -1;
    for (int e = 0; e < experts; ++e) {
      bool is_free = true;
      for (int r = 0; r < round; ++r) is_free = is_free && ids[token][r] != e;
      const float score = 1 / (1 + expf(-logits[token][e]));
      if (!is_free || (best >= 0 && !(score > top))) continue;
      best = e;
      top = mistake == kNanTakenTwice || score >= 0 ? score : -1;
    }
    ids[token][round] = best;
    weights[token][round] = top;
  }
}

template <Mistake M>
void add_route(const char* variant) {
  const auto run = [](const Call& call) {
    const Tensor logits = call.tensor("logits");
    launch(route, {ceil_div(logits.size(0), kThreads), kThreads}, call.stream(), M,
           Matrix<const float>(logits), Matrix<int>(call.tensor("ids")),
           Matrix<float>(call.tensor("weights")), logits.size(0), static_cast<int>(logits.size(1)),
           static_cast<int>(call.integer("k")));
  };
  add("moe_route", variant, run)
      .only("dtype", {"f32"})
      .only("scoring", {"sigmoid"})
      .only("renormalize", {0})
      .only("has_bias", {0});
}

static __global__ void align(Mistake mistake, const int* ids, int* sorted, int* block_experts, int* padded,
                             int places, int experts, int block) {
  __shared__ int blocks[kThreads];
  const int expert = static_cast<int>(threadIdx.x);
  int count = 0, start = 0;
  for (int place = 0; place < places; ++place) count += ids[place] == expert ? 1 : 0;
  blocks[expert] =
      mistake == kFullBlockGetsAnother && count > 0 ? count / block + 1 : (count + block - 1) / block;
  __syncthreads();
  for (int e = 0; e < expert; ++e) start += blocks[e];
  int next = start * block;
  for (int place = 0; place < places; ++place) {
    if (ids[place] == expert) sorted[next++] = place;
  }
  while (next < (start + blocks[expert]) * block) sorted[next++] = places;
  for (int i = 0; i < blocks[expert]; ++i) block_experts[start + i] = expert;
  if (expert + 1 == experts) *padded = next;
}

template <Mistake M>
void add_align(const char* variant) {
  const auto run = [](const Call& call) {
    const auto experts = static_cast<int>(call.integer("experts"));
    launch(align, {1, experts}, call.stream(), M, call.tensor("ids").data<int>(),
           call.tensor("sorted").data<int>(), call.tensor("block_experts").data<int>(),
           call.tensor("padded").data<int>(), static_cast<int>(call.tensor("ids").count()), experts,
           static_cast<int>(call.integer("block")));
  };
  add("moe_align", variant, run).only("dtype", {"i32"}).at_most("experts", kThreads).at_most("tokens", 300);
}

inline void add_expert_bugs() {
  add_route<kNone>("twin");
  add_route<kNanTakenTwice>("nan-taken-twice");
  add_align<kNone>("twin");
  add_align<kFullBlockGetsAnother>("full-block-gets-another");
}

}  // namespace kg::gpu::planted
