#include <numeric>

#include "cpu/norm.hpp"

namespace kg::cpu::moe_route_kernel {

void to_scores(std::span<float> row, bool is_softmax) {
  const float top = std::ranges::max(row);
  double total = 0;
  for (float& value : row) total += value = is_softmax ? std::exp(value - top) : 1 / (1 + std::exp(-value));
  for (float& value : row) value = is_softmax ? static_cast<float>(value / total) : value;
  std::ranges::replace_if(row, [](float value) { return std::isnan(value); }, 0.0F);
}

void launch(const Call& call) {
  const Tensor logits = call.tensor("logits"), ids = call.tensor("ids"), weights = call.tensor("weights");
  const std::int64_t experts = logits.size(1), k = ids.size(1);
  const auto* bias = call.optional<float>("bias");
  const bool is_softmax = call.text("scoring") == "softmax", renormalizes = call.flag("renormalize");
  for_each_row(call, logits.size(0), experts, [&](std::int64_t token) {
    const std::span<float> scores = scratch_row(experts);
    with_float(logits.dtype(), [&]<class T>(T) {
      std::copy_n(logits.data<T>() + token * logits.stride(0), experts, scores.begin());
    });
    to_scores(scores, is_softmax);
    std::vector<std::int32_t> order(experts);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + k, {}, [&](std::int32_t e) {
      return std::pair(-scores[e] - (bias != nullptr ? bias[e] : 0), e);
    });
    float total = 0;
    for (std::int64_t r = 0; r < k; ++r) total += scores[order[r]];
    for (std::int64_t r = 0; r < k; ++r) {
      ids.data<std::int32_t>()[token * ids.stride(0) + r] = order[r];
      weights.data<float>()[token * weights.stride(0) + r] =
          scores[order[r]] / (renormalizes && total > 0 ? total : 1);
    }
  });
}

KG_KERNEL("moe_route", "threaded", launch).tune("block", {4096, 65536}).deterministic();

}  // namespace kg::cpu::moe_route_kernel
