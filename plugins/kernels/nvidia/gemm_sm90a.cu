// y = x W^T on Hopper's tensor cores. One thread feeds a ring of tiles through the bulk copy engine, while
// two groups of four waves multiply 64 rows each.
#include <algorithm>

#include "gpu/nvidia/bulk_copy.hpp"
#include "gpu/nvidia/wgmma.hpp"
#include "kernels/nvidia/strip.hpp"

namespace kg::nvidia {
namespace {

using namespace matrix;

constexpr int kHeight = 128;
constexpr int kDepth = 64;  // One 128-byte swizzle row.
constexpr int kConsumers = 256;
constexpr int kThreads = kConsumers + 32;
constexpr int kRingBytes = 192 * 1024;

template <class T, int Width>
__global__ void __launch_bounds__(kThreads, 1)
    multiply_wgmma(const __grid_constant__ CUtensorMap x, const __grid_constant__ CUtensorMap w,
                   Product<T> product, Tiling tiling) {
  constexpr int kRowBytes = kDepth * sizeof(T);
  constexpr int kStageBytes = (kHeight + Width) * kRowBytes;
  constexpr unsigned kStages = kRingBytes / kStageBytes;
  __shared__ Stages<kStages> stages;
  const unsigned ring = stages.start(kConsumers / 32);
  const int steps = static_cast<int>(ceil_div(product.k, kDepth));
  const int group = warp_group();
  if (group == kConsumers / 128) {
    if (lane() == 0) feed_tiles<kHeight, Width, kDepth>(stages, ring, x, w, tiling, steps);
    return;
  }

  unsigned turn = 0;  // Counts the stages used, over all of this block's tiles.
  for (int tile = blockIdx.x; tile < tiling.count(); tile += gridDim.x) {
    Accumulators<Width> sums = {};
    pin(sums);
    for (int step = 0; step < steps; ++step, ++turn) {
      const unsigned stage = turn % kStages, from = ring + stage * kStageBytes;
      stages.filled[stage].wait(turn / kStages % 2);
      wgmma_begin();
#pragma unroll
      for (int byte = 0; byte < kRowBytes; byte += 32) {
        wgmma<T, Width>(sums, operand_at(from + group * 64 * kRowBytes + byte),
                        operand_at(from + kHeight * kRowBytes + byte));
      }
      wgmma_commit();
      wgmma_wait<1>();  // The step before is done, so its stage may be refilled.
      if (step > 0 && lane() == 0) stages.emptied[(turn - 1) % kStages].arrive();
    }
    wgmma_wait<0>();
    pin(sums);
    if (lane() == 0) stages.emptied[(turn - 1) % kStages].arrive();

    const Corner corner = tiling[tile];
    const std::int64_t row = corner.row + 16 * wave_index() + lane() / 4;
    write_strip(product, row, corner.column + lane() % 4 * 2, sums);
  }
}

template <class T, int Width>
void run(const Call& call) {
  const Product<T> product(call);
  const Tiling tiling(call, kHeight, Width);
  if (tiling.count() == 0) return;
  const int blocks = std::min(tiling.count(), call.device().processors);
  launch(multiply_wgmma<T, Width>, {blocks, kThreads, kRingBytes + 1024}, call.stream(),
         tensor_map(call.tensor("x"), {kDepth, kHeight}), tensor_map(call.tensor("w"), {kDepth, Width}),
         product, tiling);
}

void launch_gemm(const Call& call) {
  with_half(call.tensor("x").dtype(), [&]<class T>(T) {
    with_constant<256, 128, 64>(call.config("tile"), [&](auto width) { run<T, width()>(call); });
  });
}

KG_KERNEL("gemm", "wgmma", launch_gemm)
    .tune("tile", {256, 128, 64})
    .archs({"sm_90"})
    .only("dtype", {"f16", "bf16"})
    .aligned(16, "x")
    .aligned(16, "w")
    .at_least("k", 1)
    .at_most("m", INT32_MAX)
    .at_most("n", INT32_MAX)
    .at_most("k", INT32_MAX)
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::nvidia
