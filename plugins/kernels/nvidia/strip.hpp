// Writes sums as NVIDIA's matrix instructions leave them.
#pragma once

#include "kernels/matrix/product.hpp"

namespace kg::nvidia {

/// A lane's share of 16 rows of y. Each four sums are a pair at (`row`, `column`) and the pair 8 rows below,
/// and the next four lie 8 columns on.
template <class T, int Count>
__device__ __forceinline__ void write_strip(const matrix::Product<T>& product, std::int64_t row,
                                            std::int64_t column, const float (&sums)[Count]) {
  constexpr int kColumns = 2 * Count;
  const int left =
      product.w.count - column < kColumns ? static_cast<int>(product.w.count - column) : kColumns;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    if (row + 8 * half >= product.x.count) continue;
    T* out = product.y[row + 8 * half] + column;
    const bool whole = left >= kColumns - 6 && reinterpret_cast<std::uintptr_t>(out) % (2 * sizeof(T)) == 0;
    const auto pair = [&](int i) {
      return gpu::from_float<T>(gpu::Vec<float, 2>{{sums[4 * i + 2 * half], sums[4 * i + 2 * half + 1]}});
    };
    if (whole) {
#pragma unroll
      for (int i = 0; i < Count / 4; ++i) gpu::store(out + 8 * i, pair(i));
      continue;
    }
#pragma unroll
    for (int i = 0; i < Count / 4; ++i) {
      const gpu::Vec<T, 2> values = pair(i);
      if (8 * i < left) out[8 * i] = values[0];
      if (8 * i + 1 < left) out[8 * i + 1] = values[1];
    }
  }
}

}  // namespace kg::nvidia
