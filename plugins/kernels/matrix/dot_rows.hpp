// The products of a matrix with a few vectors, at the speed of reading the matrix. A group of threads, from
// one to a block, takes each row.
#pragma once

#include "kernels/matrix/product.hpp"
#include "kernels/primitives/block.hpp"
#include "kernels/primitives/operations.hpp"

namespace kg::matrix {

template <class T>
struct Dots {
  Rows<const T> matrix, vectors;
  std::int64_t k;
  T* out;
  std::int64_t out_per_row, out_per_vector;  ///< Strides.
};

/// `wide` 16-byte pieces of each row are read as such, and the rest by elements.
template <class T>
static __global__ void __launch_bounds__(512) dot_rows(Dots<T> dots, int wide, int shift) {
  constexpr int kSize = kVecSize<T>;
  constexpr int kLoads = 4;  // In flight for each thread.
  const int group = 1 << shift;
  const int member = static_cast<int>(threadIdx.x) & (group - 1);
  const std::int64_t row = (std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) >> shift;

  float sum = 0;
  if (row < dots.matrix.count) {
    const T* left = dots.matrix[row];
    const T* right = dots.vectors[blockIdx.y];
    const auto add = [&](const Vec<T, kSize>& piece, int place) {
      const Vec<float, kSize> a = to_float(piece), b = to_float(load<kSize>(right + place * kSize));
#pragma unroll
      for (int e = 0; e < kSize; ++e) sum += a[e] * b[e];
    };
    int i = member;
#pragma unroll 1
    for (; i + (kLoads - 1) * group < wide; i += kLoads * group) {
      Vec<T, kSize> pieces[kLoads];
#pragma unroll
      for (int j = 0; j < kLoads; ++j) pieces[j] = load_streaming<kSize>(left + (i + j * group) * kSize);
#pragma unroll
      for (int j = 0; j < kLoads; ++j) add(pieces[j], i + j * group);
    }
#pragma unroll 1
    for (; i < wide; i += group) add(load_streaming<kSize>(left + i * kSize), i);
#pragma unroll 2
    for (std::int64_t e = wide * kSize + member; e < dots.k; e += group)
      sum += to_float(left[e]) * to_float(right[e]);
  }
  sum = primitives::group_reduce(sum, primitives::Sum{}, group);
  if (row < dots.matrix.count && member == 0) {
    dots.out[row * dots.out_per_row + blockIdx.y * dots.out_per_vector] = from_float<T>(sum);
  }
}

/// Each thread gets up to `loads` pieces of a row, unless a block is too small for that.
template <class T>
static void launch_dot_rows(const Call& call, const Dots<T>& dots, int threads, int loads) {
  const bool aligned = call.tensor("x").aligned(16) && call.tensor("w").aligned(16);
  const std::int64_t pieces = dots.k / kVecSize<T>;
  const int wide = aligned && dots.k < (1 << 30) ? static_cast<int>(pieces) : 0;
  const int shift = primitives::group_shift(pieces, loads, threads);
  launch(dot_rows<T>, {{ceil_div(dots.matrix.count << shift, threads), dots.vectors.count}, threads},
         call.stream(), dots, wide, shift);
}

}  // namespace kg::matrix
