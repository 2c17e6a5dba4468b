// gemm_fp8 on Hopper's tensor cores, fed as the kernel of gemm is. They sum fp8 products in about 14 bits, so
// each 128 of them are scaled and added in fp32. One group of waves does that while the other multiplies.
#include <algorithm>

#include "gpu/nvidia/bulk_copy.hpp"
#include "gpu/nvidia/wgmma.hpp"
#include "kernels/nvidia/strip.hpp"
#include "kernels/quantized/fp8.cuh"

namespace kg::nvidia::hopper_fp8 {
namespace {

using namespace matrix;

constexpr int kHeight = 256, kWidth = 128, kDepth = Fp8Product::kBlock;
constexpr int kConsumers = 256;
constexpr int kThreads = kConsumers + 128;
constexpr unsigned kStages = 4;
constexpr int kStageBytes = (kHeight + kWidth) * kDepth;
constexpr int kParts = kHeight / 2 / 64;  // Of 64 rows, that a group takes in turn.

/// The first row of this thread's sums in a part. The other lies 8 below.
__device__ __forceinline__ int row_of(int group, int part) {
  return (group * kParts + part) * 64 + wave_index() % 4 * 16 + lane() / 4;
}

template <class T>
__global__ void __launch_bounds__(kThreads, 1)
    multiply_fp8(const __grid_constant__ CUtensorMap x, const __grid_constant__ CUtensorMap w, Fp8Product a,
                 Product<T> result, Tiling tiling) {
  __shared__ Stages<kStages> stages;
  const unsigned ring = stages.start(kConsumers / 32);
  const auto steps = static_cast<int>(ceil_div(a.k, kDepth));
  const int group = warp_group();
  if (group == kConsumers / 128) {
    give_up_registers();
    if (threadIdx.x == kConsumers) feed_tiles<kHeight, kWidth, kDepth>(stages, ring, x, w, tiling, steps);
    return;
  }

  take_more_registers();
  Accumulators<kWidth> products = {};
  unsigned turn = 0;
  for (int tile = blockIdx.x; tile < tiling.count(); tile += gridDim.x) {
    const Corner corner = tiling[tile];
    Accumulators<kWidth> sums[kParts] = {};
    for (int step = 0; step < steps; ++step, ++turn) {
      float scales[2 * kParts];
#pragma unroll
      for (int i = 0; i < 2 * kParts; ++i) {
        scales[i] = a.x_scale(corner.row + row_of(group, i / 2) + i % 2 * 8, step * kDepth);
        if (a.by_block) scales[i] *= a.w_scale(corner.column, step * kDepth);
      }
      const unsigned stage = turn % kStages, from = ring + stage * kStageBytes;
      stages.filled[stage].wait(turn / kStages % 2);
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        const unsigned rows = from + (group * kParts + part) * 64 * kDepth, columns = from + kHeight * kDepth;
        pin(products);
        wgmma_begin();
        wgmma_fp8<kWidth, false>(products, operand_at(rows), operand_at(columns));
#pragma unroll
        for (int byte = 32; byte < kDepth; byte += 32)
          wgmma_fp8<kWidth>(products, operand_at(rows + byte), operand_at(columns + byte));
        wgmma_finish(products);
        if (part + 1 == kParts && lane() == 0) stages.emptied[stage].arrive();
#pragma unroll
        for (int e = 0; e < kWidth / 2; ++e) sums[part][e] += products[e] * scales[2 * part + e / 2 % 2];
      }
    }
    const std::int64_t column = corner.column + lane() % 4 * 2;
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      if (!a.by_block) {
#pragma unroll
        for (int e = 0; e < kWidth / 2; ++e) sums[part][e] *= a.w_scale(column + e / 4 * 8 + e % 2, 0);
      }
      write_strip(result, corner.row + row_of(group, part), column, sums[part]);
    }
  }
}

void run(const Call& call) {
  const Tiling tiling(call, kHeight, kWidth);
  if (tiling.count() == 0) return;
  with_float(call.tensor("y").dtype(), [&]<class T>(T) {
    launch(multiply_fp8<T>,
           {std::min(tiling.count(), call.device().processors), kThreads, kStages * kStageBytes + 1024},
           call.stream(), tensor_map(call.tensor("x"), {kDepth, kHeight}),
           tensor_map(call.tensor("w"), {kDepth, kWidth}), Fp8Product(call), Product<T>(call), tiling);
  });
}

KG_KERNEL("gemm_fp8", "wgmma", run)
    .archs({"sm_90"})
    .only("dtype", {"e4m3fn"})
    .at_most("m", INT32_MAX)
    .at_most("n", INT32_MAX)
    .at_most("k", INT32_MAX - kDepth)
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::nvidia::hopper_fp8
