// The operands of gemm_w4a16. Weights are read in bricks of 8 rows by 8 columns, which are 8 words in both
// packings.
#pragma once

#include <bit>

#include "kernels/matrix/product.hpp"

namespace kg::matrix {

template <class T, bool Awq>
struct Int4Product {
  using Brick = Vec<unsigned, 8>;

  struct Group {
    Vec<float, 8> scales, zeros;
  };

  explicit Int4Product(const Call& call)
      : x(call.tensor("x")),
        scales(call.tensor("scales")),
        words(call.tensor("qweight")),
        zeros(call.tensor(call.has("qzeros") ? "qzeros" : "qweight")),
        y(call.tensor("y")),
        n(call.integer("n")),
        k(call.integer("k")),
        group_shift(static_cast<int>(std::bit_width<std::uint64_t>(call.integer("group_rows") - 1))),
        has_zeros(call.has("qzeros")) {}

  __device__ static constexpr int nibble_of(int column) { return Awq ? column / 2 + column % 2 * 4 : column; }

  /// `row` and `column` are multiples of 8.
  __device__ __forceinline__ Brick brick(std::int64_t row, std::int64_t column) const {
    if constexpr (Awq) {
      Brick all;
#pragma unroll
      for (int i = 0; i < 8; ++i) all[i] = words[row + i][column / 8];
      return all;
    } else {
      return load<8>(words[row / 8] + column);
    }
  }

  __device__ __forceinline__ Group group(std::int64_t row, std::int64_t column) const {
    const std::int64_t number = row >> group_shift;
    Group own{to_float(load<8>(scales[number] + column)), {}};
    const unsigned word = has_zeros ? zeros[number][column / 8] : 0;
#pragma unroll
    for (int j = 0; j < 8; ++j)
      own.zeros[j] = has_zeros ? static_cast<float>((word >> 4 * nibble_of(j) & 15) + (Awq ? 0 : 1)) : 8;
    return own;
  }

  /// q - zero. Under the right exponent, a nibble where it lies is the last whole bits of a float.
  __device__ __forceinline__ static float centred(const Brick& brick, const Group& group, int row,
                                                  int column) {
    const int nibble = Awq ? nibble_of(column) : row, shift = nibble % 4 * 4;
    const unsigned base = 0x4B000000U - (shift << 23);
    const unsigned bits = (brick[Awq ? row : column] >> nibble / 4 * 16 & 15U << shift) | base;
    return __uint_as_float(bits) - (__uint_as_float(base) + group.zeros[column]);
  }

  Rows<const T> x, scales;
  Rows<const unsigned> words, zeros;
  Rows<T> y;
  std::int64_t n, k;
  int group_shift;  ///< A group is a power of two of rows, or else all of them.
  bool has_zeros;
};

/// Calls `body` with the call's Int4Product.
template <class Body>
void with_int4_product(const Call& call, Body&& body) {
  with_half(call.tensor("x").dtype(), [&]<class T>(T) {
    if (call.text("packing") == "awq") return body(Int4Product<T, true>(call));
    body(Int4Product<T, false>(call));
  });
}

}  // namespace kg::matrix
