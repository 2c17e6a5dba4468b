#include <vector>

#include "cpu/copy.hpp"

namespace kg::cpu::moe_align_kernel {

/// A counting sort.
void launch(const Call& call) {
  const Tensor ids = call.tensor("ids");
  auto* sorted = call.tensor("sorted").data<std::int32_t>();
  auto* block_experts = call.tensor("block_experts").data<std::int32_t>();
  const auto places = static_cast<std::int32_t>(ids.count()),
             block = static_cast<std::int32_t>(call.integer("block"));
  std::vector<std::int32_t> next(call.integer("experts"));
  for (std::int32_t place = 0; place < places; ++place) {
    if (const std::int64_t id = index_at(ids, place); id >= 0) ++next[id];
  }
  std::int32_t end = 0;
  for (std::int32_t expert = 0; expert < std::ssize(next); ++expert) {
    const std::int32_t count = std::exchange(next[expert], end), blocks = (count + block - 1) / block;
    std::fill_n(sorted + end + count, blocks * block - count, places);
    std::fill_n(block_experts + end / block, blocks, expert);
    end += blocks * block;
  }
  for (std::int32_t place = 0; place < places; ++place) {
    if (const std::int64_t id = index_at(ids, place); id >= 0) sorted[next[id]++] = place;
  }
  *call.tensor("padded").data<std::int32_t>() = end;
}

KG_KERNEL("moe_align", "serial", launch).deterministic();

}  // namespace kg::cpu::moe_align_kernel
