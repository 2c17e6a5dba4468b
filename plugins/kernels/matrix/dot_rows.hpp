// The products of a matrix with a few vectors, at the speed of reading the matrix. A group of threads, from
// one to a block, takes four rows at a time, which share each read of the vector.
#pragma once

#include "kernels/matrix/product.hpp"
#include "kernels/primitives/block.hpp"

namespace kg::matrix {

template <class T>
struct Dots {
  Rows<const T> matrix, vectors;
  std::int64_t k;
  T* out;
  std::int64_t out_per_row, out_per_vector;  ///< Strides.
};

inline constexpr int kRowsAtOnce = 4;
using RowSums = Vec<float, kRowsAtOnce>;

struct AddRowSums {
  __device__ __forceinline__ RowSums operator()(RowSums a, const RowSums& b) const {
#pragma unroll
    for (int r = 0; r < kRowsAtOnce; ++r) a[r] += b[r];
    return a;
  }
};

/// Adds the products of N columns from `column` on.
template <int N, class T>
__device__ __forceinline__ void add_products(RowSums& sums, const T* const (&rows)[kRowsAtOnce],
                                             const T* vector, std::int64_t column) {
  Vec<T, N> pieces[kRowsAtOnce];
#pragma unroll
  for (int r = 0; r < kRowsAtOnce; ++r) pieces[r] = load_streaming<N>(rows[r] + column);
  const Vec<float, N> right = to_float(load<N>(vector + column));
#pragma unroll
  for (int r = 0; r < kRowsAtOnce; ++r) {
    const Vec<float, N> left = to_float(pieces[r]);
#pragma unroll
    for (int e = 0; e < N; ++e) sums[r] += left[e] * right[e];
  }
}

/// The first `wide` columns are read 16 bytes at a time, and the rest by elements.
template <class T>
static __global__ void __launch_bounds__(512, 2) dot_rows(Dots<T> dots, int wide, int shift) {
  constexpr int kSize = kVecSize<T>;
  const int group = 1 << shift;
  const int member = static_cast<int>(threadIdx.x) & (group - 1);
  const std::int64_t top = ((std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) >> shift) * kRowsAtOnce;
  const int left = primitives::elements_left(top, dots.matrix.count);
  await_previous_kernel();

  RowSums sums{};
  if (left > 0) {
    const T* rows[kRowsAtOnce];  // Past the matrix's end, the first once more.
#pragma unroll
    for (int r = 0; r < kRowsAtOnce; ++r) rows[r] = dots.matrix[r < left ? top + r : top];
    const T* vector = dots.vectors[blockIdx.y];
#pragma unroll 1
    for (int i = member * kSize; i < wide; i += group * kSize) add_products<kSize>(sums, rows, vector, i);
#pragma unroll 1
    for (std::int64_t i = wide + member; i < dots.k; i += group) add_products<1>(sums, rows, vector, i);
  }
  sums = primitives::group_reduce(sums, AddRowSums{}, group);
  T* out = dots.out + blockIdx.y * dots.out_per_vector;
#pragma unroll
  for (int r = 0; r < kRowsAtOnce; ++r) {
    if (member == 0 && r < left) out[(top + r) * dots.out_per_row] = from_float<T>(sums[r]);
  }
}

/// Each thread gets up to `loads` pieces of a row, unless a block is too small for that.
template <class T>
static void launch_dot_rows(const Call& call, const Dots<T>& dots, int threads, int loads,
                            bool early = false) {
  const bool aligned = call.tensor("x").aligned(16) && call.tensor("w").aligned(16);
  const std::int64_t pieces = dots.k / kVecSize<T>;
  const int wide = aligned && dots.k < (1 << 30) ? static_cast<int>(pieces * kVecSize<T>) : 0;
  const int shift = primitives::group_shift(pieces, loads, threads);
  const std::int64_t groups = ceil_div(dots.matrix.count, kRowsAtOnce);
  launch(dot_rows<T>, {{ceil_div(groups << shift, threads), dots.vectors.count}, threads, 0, early},
         call.stream(), dots, wide, shift);
}

}  // namespace kg::matrix
