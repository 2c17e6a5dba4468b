// What the cpu kernels that copy rows by index share.
#pragma once

#include "cpu/element.hpp"

namespace kg::cpu {

inline std::int64_t index_at(const Tensor& indices, std::int64_t i) {
  return indices.dtype() == i32 ? indices.data<std::int32_t>()[i] : indices.data<std::int64_t>()[i];
}

inline std::byte* row_bytes(const Tensor& matrix, std::int64_t row) {
  return matrix.data<std::byte>() + row * matrix.stride(0) * size_of(matrix.dtype());
}

}  // namespace kg::cpu
