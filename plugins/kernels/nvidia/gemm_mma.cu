// y = x W^T on the tensor cores of sm_80 and later. Four waves each sum 64 x 64 of a tile, from a ring of
// asynchronous copies.
#include "gpu/nvidia/mma.hpp"
#include "kernels/nvidia/strip.hpp"

namespace kg::nvidia {
namespace {

using namespace matrix;

constexpr int kThreads = 128;
constexpr int kSide = 128;
constexpr int kDepth = 64;
constexpr int kTileBytes = kSide * kDepth * 2;

/// Where the 16 bytes `piece` of a tile's row lie. Eight rows of one piece fall in different banks.
__device__ __forceinline__ unsigned swizzled(int row, int piece) {
  return row * 128 + (piece ^ (row & 7)) * 16;
}

/// Starts to copy a tile. Whatever lies outside the matrix becomes zeros.
template <class T>
__device__ __forceinline__ void copy_tile(unsigned to, const Rows<const T>& rows, std::int64_t top,
                                          std::int64_t depth, std::int64_t k) {
#if __CUDA_ARCH__ >= 800
  const int row = static_cast<int>(threadIdx.x) / 8, piece = static_cast<int>(threadIdx.x) % 8;
  const std::int64_t column = depth + 8 * piece;
  const int bytes = column >= k ? 0 : k - column >= 8 ? 16 : 2 * static_cast<int>(k - column);
  const int rows_left = rows.count - top < kSide ? static_cast<int>(rows.count - top) : kSide;
  const T* from = rows[top + row] + column;
#pragma unroll
  for (int below = 0; below < kSide; below += kThreads / 8, from += kThreads / 8 * rows.stride) {
    const int wanted = row + below < rows_left ? bytes : 0;
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to + swizzled(row, piece) + below * 128),
        "l"(wanted > 0 ? from : rows.data), "r"(wanted)
        : "memory");
  }
#endif
}

template <class T, int Stages>
__global__ void __launch_bounds__(kThreads) multiply_mma(Product<T> product, Tiling tiling) {
#if __CUDA_ARCH__ >= 800
  const auto ring = static_cast<unsigned>(__cvta_generic_to_shared(dynamic_shared<char>()));
  const Corner corner = tiling[static_cast<int>(blockIdx.x)];
  const int top = wave_index() / 2 * 64, left = wave_index() % 2 * 64;
  const int steps = static_cast<int>(ceil_div(product.k, kDepth));
  const auto stage_of = [&](int step) { return ring + step % Stages * 2 * kTileBytes; };
  const auto fetch = [&](int step) {
    if (step < steps) {
      copy_tile(stage_of(step), product.x, corner.row, std::int64_t{step} * kDepth, product.k);
      copy_tile(stage_of(step) + kTileBytes, product.w, corner.column, std::int64_t{step} * kDepth,
                product.k);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };

  float sums[4][32] = {};
  for (int step = 0; step < Stages - 1; ++step) fetch(step);
  for (int step = 0; step < steps; ++step) {
    asm volatile("cp.async.wait_group %0;" ::"n"(Stages - 2) : "memory");
    __syncthreads();  // This step's tiles are whole, and nobody still reads those of the step before.
    const unsigned stage = stage_of(step);
#pragma unroll
    for (int piece = 0; piece < kDepth / 8; piece += 2) {
      unsigned a[4][4], b[4][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        load_fragments(a[i], stage + swizzled(top + 16 * i + lane() % 16, piece + lane() / 16));
        load_fragments(b[i], stage + kTileBytes + swizzled(left + 16 * i + lane() % 16, piece + lane() / 16));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int j = 0; j < 8; ++j) mma<T>(&sums[i][4 * j], a[i], b[j / 2][j % 2], b[j / 2][j % 2 + 2]);
      }
      if (piece == 0) fetch(step + Stages - 1);  // Behind the first products, which hide its arithmetic.
    }
  }

#pragma unroll
  for (int i = 0; i < 4; ++i) {
    write_strip(product, corner.row + top + 16 * i + lane() / 4, corner.column + left + lane() % 4 * 2,
                sums[i]);
  }
#endif
}

void launch_gemm(const Call& call) {
  const Tiling tiling(call, kSide, kSide);
  with_half(call.tensor("x").dtype(), [&]<class T>(T) {
    with_constant<3, 2>(call.config("stages"), [&](auto stages) {
      launch(multiply_mma<T, stages()>, {tiling.count(), kThreads, stages() * 2 * kTileBytes}, call.stream(),
             Product<T>(call), tiling);
    });
  });
}

KG_KERNEL("gemm", "mma", launch_gemm)
    .tune("stages", {3, 2})
    .archs({"sm_8?", "sm_9?", "sm_1??"})
    .fallback_on({kArchsBeyondMma})
    .supports(require_mma)
    .only("dtype", {"f16", "bf16"})
    .aligned(16, "x")
    .aligned(16, "w")
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::nvidia
