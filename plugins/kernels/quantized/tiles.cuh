// The quantised products on matrix cores, for any vendor. A block widens its operands to 16 bits on their way
// into shared memory. `Tile` is the vendor's product of 16 x 16 x 16, whose own rows are columns of y.
#pragma once

#include "kernels/quantized/fp8.cuh"
#include "kernels/quantized/int4.cuh"

namespace kg::matrix::widened {

inline constexpr int kThreads = 256;
inline constexpr int kHeight = 64, kWidth = 128, kDepth = 64;
inline constexpr int kStride = kDepth + 8;  // The padding spreads the rows over the banks.

/// The rows of x, and then the columns of the weights.
template <class T>
using Staged = T[kHeight + kWidth][kStride];

/// A wave has all the rows of the block's tile, and some of its columns.
template <class Tile>
struct WaveSums {
  static constexpr int kAcross = kWidth / 16 / (kThreads / Tile::kLanes), kDown = kHeight / 16 * Tile::kSums;

  /// Leaves out the squares that lie past `rows` or `columns`.
  template <class T>
  __device__ __forceinline__ void add(const Staged<T>& staged, std::int64_t rows, std::int64_t columns) {
    if (left() >= columns) return;
#pragma unroll
    for (int d = 0; d < kDepth; d += 16) {
      typename Tile::Fragment weights[kAcross];
#pragma unroll
      for (int j = 0; j < kAcross; ++j)
        weights[j] = Tile::load(&staged[kHeight + left() + 16 * j][d], kStride);
#pragma unroll
      for (int i = 0; i < kHeight / 16; ++i) {
        if (16 * i >= rows) continue;
        const auto x = Tile::load(&staged[16 * i][d], kStride);
#pragma unroll
        for (int j = 0; j < kAcross; ++j)
          Tile::template multiply<T>(weights[j], x, sums[j] + i * Tile::kSums);
      }
    }
  }

  /// Calls `body(row, column, j, e)` for each sum `sums[j][e]`.
  template <class Body>
  __device__ __forceinline__ static void each(const Corner& corner, Body body) {
#pragma unroll
    for (int i = 0; i < kAcross * kDown; ++i) {
      const int j = i / kDown, e = i % kDown;
      body(corner.row + Tile::other_row(e), corner.column + left() + 16 * j + Tile::own_row(Tile::own(e)), j,
           e);
    }
  }

  __device__ static int left() { return wave_index() * kAcross * 16; }

  float sums[kAcross][kDown] = {};
};

/// Half of the threads each unpack a brick, and the others copy x.
template <class T, bool Awq>
__device__ __forceinline__ void stage(const Int4Product<T, Awq>& a, const Corner& corner, std::int64_t depth,
                                      Staged<T>& staged) {
  const int thread = static_cast<int>(threadIdx.x), d = thread % 8 * 8;
  if (thread >= kWidth) {
#pragma unroll
    for (int row = (thread - kWidth) / 8; row < kHeight; row += (kThreads - kWidth) / 8)
      store(&staged[row][d], corner.row + row < a.x.count && depth + d < a.k
                                 ? load<8>(a.x[corner.row + row] + depth + d)
                                 : Vec<T, 8>{});
    return;
  }
  const int column = thread / 8 * 8;
  typename Int4Product<T, Awq>::Brick brick = {};
  typename Int4Product<T, Awq>::Group group = {};
  if (corner.column + column < a.n && depth + d < a.k) {
    brick = a.brick(depth + d, corner.column + column);
    group = a.group(depth + d, corner.column + column);
  }
#pragma unroll
  for (int j = 0; j < 8; ++j) {
    Vec<float, 8> weights;
#pragma unroll
    for (int i = 0; i < 8; ++i) weights[i] = a.centred(brick, group, i, j) * group.scales[j];
    store(&staged[kHeight + column + j][d], from_float<T>(weights));
  }
}

template <class Tile, class T, bool Awq>
__global__ void __launch_bounds__(kThreads) multiply_int4(Int4Product<T, Awq> a, Tiling tiling) {
  __shared__ __attribute__((aligned(16))) Staged<T> staged;
  const Corner corner = tiling[static_cast<int>(blockIdx.x)];
  WaveSums<Tile> wave;
  for (std::int64_t depth = 0; depth < a.k; depth += kDepth) {
    stage(a, corner, depth, staged);
    __syncthreads();
    wave.add(staged, a.x.count - corner.row, a.n - corner.column);
    __syncthreads();
  }
  wave.each(corner, [&](std::int64_t row, std::int64_t column, int j, int e) {
    if (row < a.x.count && column < a.n) a.y[row][column] = from_float<T>(wave.sums[j][e]);
  });
}

template <class Tile>
__global__ void __launch_bounds__(kThreads) multiply_fp8(Fp8Product a, Tiling tiling) {
  __shared__ __attribute__((aligned(16))) Staged<Half> staged;
  const Corner corner = tiling[static_cast<int>(blockIdx.x)];
  const int d = static_cast<int>(threadIdx.x) % 4 * 16;
  WaveSums<Tile> unscaled, scaled;
  for (std::int64_t depth = 0; depth < a.k; depth += kDepth) {
#pragma unroll
    for (int top = 0; top < kHeight + kWidth; top += kThreads / 4) {
      const int row = top + static_cast<int>(threadIdx.x) / 4;
      store(&staged[row][d],
            from_float<Half>(top < kHeight ? a.piece(a.x, corner.row + row, depth + d)
                                           : a.piece(a.w, corner.column + row - kHeight, depth + d)));
    }
    __syncthreads();
    unscaled.add(staged, a.x.count - corner.row, a.w.count - corner.column);
    __syncthreads();
    if (!a.changes_scale(depth + kDepth)) continue;
    scaled.each(corner, [&](std::int64_t row, std::int64_t column, int j, int e) {
      scaled.sums[j][e] += unscaled.sums[j][e] * a.x_scale(row, depth) * a.w_scale(column, depth);
      unscaled.sums[j][e] = 0;
    });
  }
  scaled.each(corner, [&](std::int64_t row, std::int64_t column, int j, int e) {
    a.write(row, column, scaled.sums[j][e]);
  });
}

template <class Tile>
void launch_int4(const Call& call) {
  const Tiling tiling(call, kHeight, kWidth);
  with_int4_product(call, [&]<class T, bool Awq>(const Int4Product<T, Awq>& a) {
    launch(multiply_int4<Tile, T, Awq>, {tiling.count(), kThreads}, call.stream(), a, tiling);
  });
}

template <class Tile>
void launch_fp8(const Call& call) {
  const Tiling tiling(call, kHeight, kWidth);
  launch(multiply_fp8<Tile>, {tiling.count(), kThreads}, call.stream(), Fp8Product(call), tiling);
}

}  // namespace kg::matrix::widened
