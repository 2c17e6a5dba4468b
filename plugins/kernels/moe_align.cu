// A counting sort. Each block counts the experts in its share of the places. With the counts of all blocks,
// it then knows where its own places go. A lone block needs only the second kernel.
#include <algorithm>

#include "kernels/primitives/block.hpp"

namespace kg::primitives::align_kernel {
namespace {

constexpr int kMostExperts = 4096;
constexpr int kMostBlocks = 64;

struct Arguments {
  explicit Arguments(const Call& call)
      : ids(call.tensor("ids").data<const int>()),
        words_of_id(size_of(call.tensor("ids").dtype()) / 4),
        places(static_cast<int>(call.tensor("ids").count())),
        experts(static_cast<int>(call.integer("experts"))),
        block(static_cast<int>(call.integer("block"))),
        blocks(static_cast<int>(std::clamp<std::int64_t>(
            places / (call.config("threads") * call.config("items")), 1, kMostBlocks))),
        sorted(call.tensor("sorted").data<int>()),
        block_experts(call.tensor("block_experts").data<int>()),
        padded(call.tensor("padded").data<int>()) {}

  /// Calls `body(place, expert)` for this block's share. An id fits its lower word.
  template <class Body>
  __device__ __forceinline__ void each_place(Body body) const {
    for (std::int64_t place = blockIdx.x * blockDim.x + threadIdx.x; place < places;
         place += gridDim.x * blockDim.x) {
      if (const int expert = ids[place * words_of_id]; expert >= 0) body(static_cast<int>(place), expert);
    }
  }

  __device__ __forceinline__ void count_own(int* counts) const {
    for (int e = static_cast<int>(threadIdx.x); e < experts; e += static_cast<int>(blockDim.x)) counts[e] = 0;
    __syncthreads();
    each_place([&](int, int expert) { atomicAdd(&counts[expert], 1); });
    __syncthreads();
  }

  const int* ids;
  int words_of_id, places, experts, block, blocks;
  int *sorted, *block_experts, *padded;
};

__global__ void __launch_bounds__(1024) count_experts(Arguments a, int* all_counts) {
  __shared__ int counts[kMostExperts];
  a.count_own(counts);
  for (unsigned e = threadIdx.x; e < static_cast<unsigned>(a.experts); e += blockDim.x)
    all_counts[blockIdx.x * a.experts + e] = counts[e];
}

__global__ void __launch_bounds__(1024) scatter_places(Arguments a, const int* all_counts) {
  __shared__ int totals[kMostExperts], next[kMostExperts];
  if (a.blocks == 1) a.count_own(totals);
  const int own = static_cast<int>(blockIdx.x), each = static_cast<int>(ceil_div(a.experts, blockDim.x));
  const int first = static_cast<int>(threadIdx.x) * each,
            past = first + each < a.experts ? first + each : a.experts;
  const auto whole_blocks = [&](int count) { return (count + a.block - 1) / a.block; };
  int blocks = 0;
  for (int e = first; e < past; ++e) {
    int before = 0, total = a.blocks == 1 ? totals[e] : 0;
    for (int b = 0; b < a.blocks && a.blocks > 1; ++b) {
      before = b == own ? total : before;
      total += all_counts[b * a.experts + e];
    }
    next[e] = before;
    totals[e] = total;
    blocks += whole_blocks(total);
  }
  const Scanned<int> scanned = scan_threads(blocks, [](int x, int y) { return x + y; });
  if (own == 0 && threadIdx.x == 0) *a.padded = scanned.total * a.block;
  for (int e = first, start = scanned.before; e < past; start += whole_blocks(totals[e++])) {
    next[e] += start * a.block;
    // The blocks share out the padding and the labels.
    for (int i = totals[e] + own; i < whole_blocks(totals[e]) * a.block; i += a.blocks)
      a.sorted[start * a.block + i] = a.places;
    for (int i = own; i < whole_blocks(totals[e]); i += a.blocks) a.block_experts[start + i] = e;
  }
  __syncthreads();
  a.each_place([&](int place, int expert) { a.sorted[atomicAdd(&next[expert], 1)] = place; });
}

std::size_t workspace_bytes(const Call& call) { return sizeof(int) * kMostBlocks * call.integer("experts"); }

void run(const Call& call) {
  const Arguments a(call);
  const Grid grid{a.blocks, call.config("threads")};
  if (a.blocks > 1) launch(count_experts, grid, call.stream(), a, call.workspace<int>());
  launch(scatter_places, grid, call.stream(), a, call.workspace<int>());
}

KG_KERNEL("moe_align", "portable", run)
    .tune("threads", {256, 1024})
    .tune("items", {4, 16})
    .at_most("experts", kMostExperts)
    .workspace(workspace_bytes)
    .capturable();

}  // namespace
}  // namespace kg::primitives::align_kernel
