// y = x W^T on AMD's matrix cores. The next tiles wait in registers while the waves multiply those in LDS.
#include "gpu/amd/matrix_core.hpp"
#include "kernels/matrix/product.hpp"

namespace kg::amd {
namespace {

using namespace matrix;

constexpr int kThreads = 256;
constexpr int kDepth = 32;

template <class T, int Side>
__global__ void __launch_bounds__(kThreads)
    multiply_on_matrix_cores(Product<T> product, Tiling tiling, bool aligned) {
  constexpr int kPieces = Side * kDepth / 8 / kThreads;  // Of 16 bytes, that a thread copies of each tile.
  constexpr int kWavesAcross = kThreads / kWave / 2;
  constexpr int kDown = Side / 2 / 16, kAcross = Side / kWavesAcross / 16;  // A wave's squares of 16 x 16.
  // The padding spreads the rows over the banks.
  __shared__ __attribute__((aligned(16))) T xs[Side][kDepth + 8], ws[Side][kDepth + 8];

  const Corner corner = tiling[static_cast<int>(blockIdx.x)];
  const int top = wave_index() / kWavesAcross * kDown * 16, left = wave_index() % kWavesAcross * kAcross * 16;
  const int copied_row = static_cast<int>(threadIdx.x) / 4,
            copied_column = static_cast<int>(threadIdx.x) % 4 * 8;
  Vec<T, 8> next_x[kPieces], next_w[kPieces];
  const auto fetch = [&](std::int64_t depth) {
#pragma unroll
    for (int i = 0; i < kPieces; ++i) {
      const int row = copied_row + 64 * i;
      next_x[i] = load_or_zero<8>(product.x, corner.row + row, depth + copied_column, product.k, aligned);
      next_w[i] = load_or_zero<8>(product.w, corner.column + row, depth + copied_column, product.k, aligned);
    }
  };
  const auto fragment = [](const T* row, int depth) {
    return bit_cast<Fragment>(load<kFragment>(row + depth + fragment_start(lane())));
  };

  Sums sums[kDown][kAcross] = {};
  fetch(0);
  for (std::int64_t depth = 0; depth < product.k; depth += kDepth) {
#pragma unroll
    for (int i = 0; i < kPieces; ++i) {
      store(&xs[copied_row + 64 * i][copied_column], next_x[i]);
      store(&ws[copied_row + 64 * i][copied_column], next_w[i]);
    }
    __syncthreads();
    fetch(depth + kDepth);
#pragma unroll
    for (int d = 0; d < kDepth; d += 16) {
#pragma unroll
      for (int i = 0; i < kDown; ++i) {
        const Fragment a = fragment(xs[top + 16 * i + lane() % 16], d);
#pragma unroll
        for (int j = 0; j < kAcross; ++j) {
          sums[i][j] = multiply<T>(a, fragment(ws[left + 16 * j + lane() % 16], d), sums[i][j]);
        }
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int square = 0; square < kDown * kAcross; ++square) {
    const int i = square / kAcross, j = square % kAcross;
#pragma unroll
    for (int e = 0; e < kSums; ++e) {
      product.write(corner.row + top + 16 * i + sum_row(lane(), e),
                    corner.column + left + 16 * j + lane() % 16, sums[i][j][e]);
    }
  }
}

void launch_gemm(const Call& call) {
  const bool aligned = call.tensor("x").aligned(16) && call.tensor("w").aligned(16);
  with_half(call.tensor("x").dtype(), [&]<class T>(T) {
    with_constant<128, 64>(call.config("tile"), [&](auto side) {
      const Tiling tiling(call, side(), side());
      launch(multiply_on_matrix_cores<T, side()>, {tiling.count(), kThreads}, call.stream(), Product<T>(call),
             tiling, aligned);
    });
  });
}

// gfx950 has wider instructions, at twice the rate.
KG_KERNEL("gemm", "mfma", launch_gemm)
    .tune("tile", {128, 64})
    .archs({"gfx90a", "gfx942", "gfx950"})
    .fallback_on({"gfx950"})
    .only("dtype", {"f16", "bf16"})
    .deterministic()
    .capturable();

KG_KERNEL("gemm", "wmma", launch_gemm)
    .tune("tile", {128, 64})
    .archs({"gfx11*", "gfx120?"})
    .only("dtype", {"f16", "bf16"})
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::amd
