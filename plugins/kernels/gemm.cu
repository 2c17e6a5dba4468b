// y = x W^T on the ordinary fp32 units: tiles in shared memory, and a square of sums in each thread.
#include "kernels/matrix/dot_rows.hpp"

namespace kg::matrix::gemm_kernel {
namespace {

constexpr int kThreads = 256;
constexpr int kDepth = 16;  // Of a tile, along k.
constexpr int kThin = 4;    // With no more rows than this on one side, tiles would be mostly empty.

/// A tile is Quads x Quads squares of 64 x 64, and a thread has 4 x 4 sums of each.
template <class T, int Quads>
__global__ void __launch_bounds__(kThreads) multiply_tiles(Product<T> product, Tiling tiling, bool aligned) {
  // Turned, so that one access gets four rows at one k. The padding spreads the writes over the banks.
  using Tile = Vec<float, 4>[kDepth][16 * Quads + 1];
  __shared__ Tile xs, ws;
  const Corner corner = tiling[static_cast<int>(blockIdx.x)];
  const int thread = static_cast<int>(threadIdx.x);
  const int down = thread / 16, across = thread % 16;
  const bool has_output =
      corner.row + 4 * down < product.x.count && corner.column + 4 * across < product.w.count;

  Vec<T, 4> next_x[Quads], next_w[Quads];
  const auto fetch = [&](std::int64_t depth) {
#pragma unroll
    for (int q = 0; q < Quads; ++q) {
      const int row = 64 * q + thread / 4;
      next_x[q] = load_or_zero<4>(product.x, corner.row + row, depth + thread % 4 * 4, product.k, aligned);
      next_w[q] = load_or_zero<4>(product.w, corner.column + row, depth + thread % 4 * 4, product.k, aligned);
    }
  };

  float sums[4 * Quads][4 * Quads] = {};
  fetch(0);
  for (std::int64_t depth = 0; depth < product.k; depth += kDepth) {
#pragma unroll
    for (int i = 0; i < 4 * Quads; ++i) {
      const int row = i / 4 * 64 + thread / 4, d = thread % 4 * 4 + i % 4;
      xs[d][row / 4][row % 4] = to_float(next_x[i / 4][i % 4]);
      ws[d][row / 4][row % 4] = to_float(next_w[i / 4][i % 4]);
    }
    __syncthreads();
    fetch(depth + kDepth);
    if (has_output) {
#pragma unroll 4
      for (int d = 0; d < kDepth; ++d) {
        Vec<float, 4> a[Quads], b[Quads];
#pragma unroll
        for (int q = 0; q < Quads; ++q) {
          a[q] = xs[d][16 * q + down];
          b[q] = ws[d][16 * q + across];
        }
#pragma unroll
        for (int i = 0; i < 4 * Quads; ++i) {
#pragma unroll
          for (int j = 0; j < 4 * Quads; ++j) sums[i][j] += a[i / 4][i % 4] * b[j / 4][j % 4];
        }
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < 4 * Quads; ++i) {
#pragma unroll
    for (int j = 0; j < 4 * Quads; ++j) {
      product.write(corner.row + i / 4 * 64 + 4 * down + i % 4,
                    corner.column + j / 4 * 64 + 4 * across + j % 4, sums[i][j]);
    }
  }
}

template <class T>
void run(const Call& call) {
  const Product<T> product(call);
  const auto& [x, w, y, k] = product;
  if (x.count <= kThin) return launch_dot_rows<T>(call, {w, x, k, y.data, 1, y.stride}, 128, 4);
  if (w.count <= kThin) return launch_dot_rows<T>(call, {x, w, k, y.data, y.stride, 1}, 128, 4);
  const bool aligned = call.tensor("x").aligned(4 * sizeof(T)) && call.tensor("w").aligned(4 * sizeof(T));
  const int side = call.config("tile");
  const Tiling tiling(call, side, side);
  launch(side == 128 ? multiply_tiles<T, 2> : multiply_tiles<T, 1>, {tiling.count(), kThreads}, call.stream(),
         product, tiling, aligned);
}

void launch_gemm(const Call& call) {
  with_float(call.tensor("x").dtype(), [&]<class T>(T) { run<T>(call); });
}

KG_KERNEL("gemm", "portable", launch_gemm)
    .tune("tile", {128, 64})
    .fallback_on({kArchsWithoutMatrixVariants})
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::matrix::gemm_kernel
