// One pass over x. A wave holds consecutive vectors in its lanes, so no data goes through shared memory.
#include "kernels/primitives/look_back.hpp"
#include "kernels/vendor/coverage.hpp"

namespace kg::primitives {
namespace {

template <int Vectors>
__global__ void __launch_bounds__(512)
    scan(const unsigned* x, unsigned* y, std::int64_t n, bool inclusive, bool aligned, LookBack chain) {
  const unsigned tile = chain.take();
  const int step = 4 * wave_size();
  const std::int64_t start = (std::int64_t{tile} * blockDim.x + threadIdx.x - lane()) * 4 * Vectors;
  const std::int64_t first = start + 4 * lane();
  const bool whole = aligned && start + Vectors * step <= n;

  Vec<unsigned, 4> items[Vectors];
  load_vectors(items, x, first, step, n, whole);
  unsigned in_wave = 0;
  if (start < n) {
#pragma unroll
    for (int j = 0; j < Vectors; ++j) {
      const unsigned own = items[j][0] + items[j][1] + items[j][2] + items[j][3];
      const unsigned through_own = wave_scan(own, Sum{});
      unsigned sum = in_wave + through_own - own;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const unsigned item = items[j][i];
        items[j][i] = inclusive ? sum + item : sum;
        sum += item;
      }
      in_wave += shuffle(through_own, wave_size() - 1);
    }
  }

  const Scanned<unsigned> block = scan_waves(in_wave, Sum{});
  const unsigned before = chain.sum_before(tile, block.total) + block.before;
  if (whole) {
#pragma unroll
    for (int j = 0; j < Vectors; ++j) {
#pragma unroll
      for (int i = 0; i < 4; ++i) items[j][i] += before;
      store(y + first + j * step, items[j]);
    }
    return;
  }
  const int left = elements_left(first, n);
#pragma unroll
  for (int i = 0; i < 4 * Vectors; ++i) {
    const int place = i / 4 * step + i % 4;
    if (place < left) y[first + place] = items[i / 4][i % 4] + before;
  }
}

std::int64_t tiles_for(const Call& call) {
  return ceil_div(call.integer("n"), call.config("threads") * call.config("items"));
}

std::size_t workspace(const Call& call) { return LookBack::bytes(tiles_for(call)); }

void launch_scan(const Call& call) {
  const Tensor x = call.tensor("x");
  const Tensor y = call.tensor("y");
  const std::int64_t tiles = tiles_for(call);
  const LookBack chain(call.workspace(), tiles, call.stream());
  with_constant<4, 8, 12, 16>(call.config("items") / 4, [&](auto vectors) {
    launch(scan<vectors()>, {tiles, call.config("threads")}, call.stream(), x.data<unsigned>(),
           y.data<unsigned>(), x.size(0), call.flag("inclusive"), x.aligned(16) && y.aligned(16), chain);
  });
}

KG_KERNEL("scan", "portable", launch_scan)
    .tune("threads", {256, 128, 512})
    .tune("items", {32, 16, 48, 64})
    .workspace(workspace)
    .fallback_on({vendor::kArchsWithout})
    .deterministic()
    .capturable()
    .may_alias();

}  // namespace
}  // namespace kg::primitives
