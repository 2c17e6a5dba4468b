#include "cpu/attend.hpp"

namespace kg::cpu::attention_kernel {

void launch(const Call& call) {
  const Tensor q = call.tensor("q"), k = call.tensor("k"), v = call.tensor("v");
  const auto* q_offsets = call.tensor("q_offsets").data<std::int32_t>();
  const auto* k_offsets = call.tensor("k_offsets").data<std::int32_t>();
  const std::int64_t batch = call.integer("batch"), heads = q.size(1), group = call.integer("group");
  const std::int64_t behind = call.integer("window") > 0 ? call.integer("window") : INT32_MAX,
                     ahead = call.flag("causal") ? 0 : behind;
  with_half(q.dtype(), [&]<class T>(T) {
    const Attender<T> attend(call, 1, 1);
    for_each_row(call, q.size(0) * heads, call.integer("keys") * q.size(2), [&](std::int64_t row) {
      const std::int64_t token = row / heads, kv_head = row % heads / group;
      const std::int64_t next = std::upper_bound(q_offsets, q_offsets + batch, token) - q_offsets;
      const std::int64_t own = k_offsets[next] - q_offsets[next] + token;
      attend(
          token, row % heads, std::max<std::int64_t>(k_offsets[next - 1], own - behind),
          std::min<std::int64_t>(k_offsets[next], own + ahead + 1),
          [&](std::int64_t j) { return row_at<T>(k, j, kv_head); },
          [&](std::int64_t j) { return row_at<T>(v, j, kv_head); });
    });
  });
}

KG_KERNEL("attention", "threaded", launch).tune("block", {65536, 1048576}).deterministic();

}  // namespace kg::cpu::attention_kernel
