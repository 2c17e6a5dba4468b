// The operands of gemm_fp8.
#pragma once

#include "kernels/float8.cuh"
#include "kernels/matrix/product.hpp"

namespace kg::matrix {

using rowwise::Float8;

struct Fp8Product {
  static constexpr int kBlock = 128;

  explicit Fp8Product(const Call& call)
      : x(call.tensor("x")),
        w(call.tensor("w")),
        x_scales(call.tensor("x_scale")),
        w_scales(call.tensor("w_scale")),
        y(call.tensor("y")),
        k(call.integer("k")),
        format(call.tensor("x").dtype()),
        out(call.tensor("y").dtype()),
        by_block(call.text("scales") == "block") {}

  /// Past the last row it gives the last one's.
  __device__ __forceinline__ static float scale_at(const Rows<const float>& scales, std::int64_t row,
                                                   std::int64_t block) {
    return scales[row < scales.count ? row : scales.count - 1][block];
  }
  __device__ __forceinline__ float x_scale(std::int64_t row, std::int64_t depth) const {
    return scale_at(x_scales, row, by_block ? depth / kBlock : 0);
  }
  __device__ __forceinline__ float w_scale(std::int64_t column, std::int64_t depth) const {
    return scale_at(w_scales, by_block ? column / kBlock : column, by_block ? depth / kBlock : 0);
  }
  /// Whether what lies from `depth` on has other scales than what came before, or is past the end.
  __device__ __forceinline__ bool changes_scale(std::int64_t depth) const {
    return depth >= k || (by_block && depth % kBlock == 0);
  }

  /// Sixteen elements, or zeros outside the matrix.
  __device__ __forceinline__ Vec<float, 16> piece(const Rows<const Float8>& rows, std::int64_t row,
                                                  std::int64_t depth) const {
    return row < rows.count && depth < k ? format.decode(load<16>(rows[row] + depth)) : Vec<float, 16>{};
  }

  __device__ __forceinline__ void write(std::int64_t row, std::int64_t column, float sum) const {
    if (row >= x.count || column >= w.count) return;
    if (out.bits == 32) {
      reinterpret_cast<float*>(y.data)[row * y.stride + column] = sum;
    } else {
      y[row][column] = out.code == KG_BFLOAT ? from_float<BFloat16>(sum).bits : from_float<Half>(sum).bits;
    }
  }

  Rows<const Float8> x, w;
  Rows<const float> x_scales, w_scales;
  Rows<std::uint16_t> y;  ///< Or floats.
  std::int64_t k;
  rowwise::Float8Format format;
  DType out;
  bool by_block;
};

}  // namespace kg::matrix
