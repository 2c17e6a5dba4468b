// Each thread sums a square of y on the ordinary fp32 units, straight from the cache.
#include "kernels/quantized/fp8.cuh"

namespace kg::matrix::fp8_kernel {
namespace {

constexpr int kSide = 4;

__global__ void __launch_bounds__(256) multiply_squares(Fp8Product a) {
  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x,
                     across = ceil_div(a.w.count, kSide);
  const std::int64_t top = thread / across * kSide, left = thread % across * kSide;
  if (top >= a.x.count) return;
  float sums[kSide * kSide] = {}, unscaled[kSide * kSide] = {};
  for (std::int64_t depth = 0; depth < a.k; depth += 16) {
    Vec<float, 16> x[kSide];
#pragma unroll
    for (int i = 0; i < kSide; ++i) x[i] = a.piece(a.x, top + i, depth);
#pragma unroll
    for (int j = 0; j < kSide; ++j) {
      if (left + j >= a.w.count) continue;
      const Vec<float, 16> w = a.piece(a.w, left + j, depth);
#pragma unroll
      for (int e = 0; e < 16 * kSide; ++e) unscaled[e / 16 * kSide + j] += x[e / 16][e % 16] * w[e % 16];
    }
    if (!a.changes_scale(depth + 16)) continue;
#pragma unroll
    for (int e = 0; e < kSide * kSide; ++e) {
      sums[e] += unscaled[e] * a.x_scale(top + e / kSide, depth) * a.w_scale(left + e % kSide, depth);
      unscaled[e] = 0;
    }
  }
#pragma unroll
  for (int e = 0; e < kSide * kSide; ++e) a.write(top + e / kSide, left + e % kSide, sums[e]);
}

void run(const Call& call) {
  const Fp8Product a(call);
  const int threads = call.config("threads");
  launch(multiply_squares,
         {ceil_div(ceil_div(a.x.count, kSide) * ceil_div(a.w.count, kSide), threads), threads}, call.stream(),
         a);
}

KG_KERNEL("gemm_fp8", "portable", run)
    .tune("threads", {64, 128, 256})
    .fallback_on({kArchsWithoutMatrixVariants})
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::matrix::fp8_kernel
