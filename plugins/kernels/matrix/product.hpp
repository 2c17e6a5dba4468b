// The operands of y = x W^T, and the order in which blocks take the tiles of y.
#pragma once

#include <kernelgate/gpu.hpp>

namespace kg::matrix {

using namespace gpu;

/// There a portable kernel is a fallback.
inline constexpr const char* kArchsWithoutMatrixVariants =
    "sm_5?|sm_6?|sm_7?|gfx900|gfx906|gfx908|gfx90c|gfx10*|gfx125*";

/// A vector counts as one row.
template <class T>
struct Rows {
  explicit Rows(const Tensor& tensor)
      : data(tensor.data<T>()),
        count(tensor.rank() == 1 ? 1 : tensor.size(0)),
        stride(tensor.rank() == 1 ? 0 : tensor.stride(0)) {}

  __device__ __forceinline__ T* operator[](std::int64_t row) const { return data + row * stride; }

  T* data;
  std::int64_t count, stride;
};

template <class T>
struct Product {
  explicit Product(const Call& call)
      : x(call.tensor("x")), w(call.tensor("w")), y(call.tensor("y")), k(call.integer("k")) {}

  /// Rounds and writes y[row, column], if there is such an element.
  __device__ __forceinline__ void write(std::int64_t row, std::int64_t column, float sum) const {
    if (row < x.count && column < w.count) y[row][column] = from_float<T>(sum);
  }

  Rows<const T> x, w;
  Rows<T> y;
  std::int64_t k;
};

struct Corner {
  std::int64_t row, column;
};

/// Tiles are numbered down bands of rows, so that those in flight together share operands in the cache.
class Tiling {
 public:
  Tiling(const Call& call, int height, int width) : height_(height), width_(width) {
    const std::int64_t down = ceil_div(call.integer("m"), height),
                       across = ceil_div(call.integer("n"), width);
    if (down * across > INT32_MAX / 2) throw Unsupported("more than 2^30 tiles");
    down_ = static_cast<int>(down);
    across_ = static_cast<int>(across);
  }

  KG_HOST_DEVICE int count() const { return down_ * across_; }

  __device__ __forceinline__ Corner operator[](int tile) const {
    const int top = tile / across_ / kBand * kBand;
    const int rows = down_ - top < kBand ? down_ - top : kBand;
    const int in_band = tile - top * across_;
    return {std::int64_t{top + in_band % rows} * height_, std::int64_t{in_band / rows} * width_};
  }

 private:
  static constexpr int kBand = 16;
  int height_, width_, down_, across_;
};

/// N elements of a row from column `first`, with zeros for those that do not exist. With `aligned`, rows
/// start where a Vec may.
template <int N, class T>
__device__ __forceinline__ Vec<T, N> load_or_zero(const Rows<const T>& rows, std::int64_t row,
                                                  std::int64_t first, std::int64_t k, bool aligned) {
  Vec<T, N> items{};
  if (row >= rows.count) return items;
  if (aligned && first + N <= k) return load<N>(rows[row] + first);
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (first + i < k) items[i] = rows[row][first + i];
  }
  return items;
}

/// Calls `body` with Half or BFloat16, the types that matrix cores take.
template <class Body>
void with_half(DType dtype, Body&& body) {
  if (dtype == f16) return body(Half{});
  body(BFloat16{});
}

}  // namespace kg::matrix
