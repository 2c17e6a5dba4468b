// One row of x at a time, at the speed of reading the weights. A team of threads takes a few words of
// columns. Its members share out the rows in slabs, and add up their sums through shared memory.
#include <algorithm>

#include "kernels/quantized/int4.cuh"

namespace kg::matrix::int4_kernel {
namespace {

constexpr int kMostThreads = 512;
constexpr int kSlab = 32;  // Rows, which all lie in one group.

template <class Operands>
__device__ __forceinline__ void add_slab(const Operands& a, std::int64_t token, std::int64_t top,
                                         std::int64_t column, Vec<float, 8>& sums) {
  typename Operands::Brick bricks[kSlab / 8];
#pragma unroll
  for (int b = 0; b < kSlab / 8; ++b) bricks[b] = a.brick(top + 8 * b, column);
  const auto group = a.group(top, column);
  Vec<float, 8> unscaled = {};
#pragma unroll
  for (int b = 0; b < kSlab / 8; ++b) {
    const Vec<float, 8> x = to_float(load<8>(a.x[token] + top + 8 * b));
#pragma unroll
    for (int i = 0; i < 64; ++i)
      unscaled[i % 8] += x[i / 8] * Operands::centred(bricks[b], group, i / 8, i % 8);
  }
#pragma unroll
  for (int j = 0; j < 8; ++j) sums[j] += unscaled[j] * group.scales[j];
}

/// A team is `across` by `down` threads.
template <class T, bool Awq>
__global__ void __launch_bounds__(kMostThreads)
    multiply_by_teams(Int4Product<T, Awq> a, int across, int down) {
  __shared__ Vec<float, 8> parts[kMostThreads];
  const int size = across * down, thread = static_cast<int>(threadIdx.x), member = thread % size;
  const std::int64_t team = std::int64_t{blockIdx.x} * (blockDim.x / size) + thread / size;
  const std::int64_t token = team % a.x.count, left = team / a.x.count * across * 8;
  const std::int64_t column = left + member % across * 8;
  Vec<float, 8> sums = {};
  for (std::int64_t top = member / across * kSlab; top < a.k && column < a.n; top += down * kSlab)
    add_slab(a, token, top, column, sums);
  parts[thread] = sums;
  __syncthreads();
  for (int j = member; j < 8 * across && left + j < a.n; j += size) {
    float sum = 0;
#pragma unroll 8
    for (int i = 0; i < down; ++i) sum += parts[thread - member + i * across + j / 8][j % 8];
    a.y[token][left + j] = from_float<T>(sum);
  }
}

void run(const Call& call) {
  with_int4_product(call, [&]<class T, bool Awq>(const Int4Product<T, Awq>& a) {
    const int most = call.config("threads");
    const auto across = static_cast<int>(std::min<std::int64_t>(call.config("words"), a.n / 8));
    const auto down = static_cast<int>(std::min<std::int64_t>(most / across, a.k / kSlab));
    const std::int64_t teams = a.x.count * ceil_div(a.n / 8, across);
    const std::int64_t together = std::clamp<std::int64_t>(teams, 1, most / (across * down));
    launch(multiply_by_teams<T, Awq>, {ceil_div(teams, together), together * across * down}, call.stream(), a,
           across, down);
  });
}

KG_KERNEL("gemm_w4a16", "portable", run)
    .tune("threads", {256, 512, 128})
    .tune("words", {8, 4, 16, 2})
    .fallback_on({kArchsWithoutMatrixVariants})
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::matrix::int4_kernel
