#include "cpu/blocks.hpp"
#include "cpu/float8.hpp"

namespace kg::cpu::gemm_fp8_kernel {

std::vector<float> decoded(const Tensor& matrix) {
  std::vector<float> values(matrix.count());
  with_float8(matrix.dtype(), [&]<class T>(T) {
    for (std::int64_t row = 0; row < matrix.size(0); ++row)
      std::copy_n(matrix.data<T>() + row * matrix.stride(0), matrix.size(1),
                  values.begin() + row * matrix.size(1));
  });
  return values;
}

/// A dimension of size 1 serves every index.
float scale_at(const Tensor& scales, std::int64_t row, std::int64_t block) {
  return scales.data<float>()[std::min(row, scales.size(0) - 1) * scales.stride(0) +
                              std::min(block, scales.size(1) - 1)];
}

void launch(const Call& call) {
  constexpr std::int64_t kBlock = 128;
  const Tensor y = call.tensor("y"), x_scale = call.tensor("x_scale"), w_scale = call.tensor("w_scale");
  const std::vector<float> x = decoded(call.tensor("x")), w = decoded(call.tensor("w"));
  const std::int64_t k = call.integer("k"), sharing = call.integer("rows_of_w_scale");
  with_float(y.dtype(), [&]<class T>(T) {
    for_each_row(call, y.size(0), y.size(1) * k, [&](std::int64_t row) {
      for (std::int64_t column = 0; column < y.size(1); ++column) {
        float sum = 0;
        for (std::int64_t first = 0; first < k; first += kBlock) {
          sum += dot(&x[row * k + first], &w[column * k + first], std::min(kBlock, k - first)) *
                 scale_at(x_scale, row, first / kBlock) * scale_at(w_scale, column / sharing, first / kBlock);
        }
        y.data<T>()[row * y.stride(0) + column] = T(sum);
      }
    });
  });
}

KG_KERNEL("gemm_fp8", "threaded", launch).tune("block", {65536, 1048576}).deterministic();

}  // namespace kg::cpu::gemm_fp8_kernel
