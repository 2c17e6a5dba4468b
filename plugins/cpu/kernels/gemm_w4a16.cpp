#include "cpu/blocks.hpp"

namespace kg::cpu::gemm_w4a16_kernel {

/// Each core unpacks one column of weights at a time, and multiplies every row of x by it.
void launch(const Call& call) {
  const Tensor x = call.tensor("x"), y = call.tensor("y"), packed = call.tensor("qweight"),
               scales = call.tensor("scales");
  const std::int64_t k = x.size(1), group = call.integer("group_rows");
  const bool is_awq = call.text("packing") == "awq";
  const auto* zeros = call.optional<std::uint32_t>("qzeros");
  const std::int64_t zeros_stride = zeros != nullptr ? call.tensor("qzeros").stride(0) : 0;
  with_half(x.dtype(), [&]<class T>(T) {
    for_each_row(call, y.size(1), k * (1 + x.size(0)), [&](std::int64_t column) {
      constexpr int kAwqShifts[] = {0, 16, 4, 20, 8, 24, 12, 28};
      const auto shift = is_awq ? kAwqShifts[column % 8] : 4 * (column % 8);
      const std::uint32_t* words = packed.data<std::uint32_t>();
      std::vector<float> weights(k);
      for (std::int64_t i = 0; i < k; ++i) {
        const std::uint32_t q = is_awq ? words[i * packed.stride(0) + column / 8] >> shift
                                       : words[i / 8 * packed.stride(0) + column] >> 4 * (i % 8);
        const std::uint32_t zero =
            zeros == nullptr
                ? 8
                : (zeros[i / group * zeros_stride + column / 8] >> shift & 15) + (is_awq ? 0 : 1);
        weights[i] = (static_cast<float>(q & 15) - static_cast<float>(zero)) *
                     scales.data<T>()[i / group * scales.stride(0) + column];
      }
      for (std::int64_t row = 0; row < x.size(0); ++row)
        y.data<T>()[row * y.stride(0) + column] = T(dot(x.data<T>() + row * x.stride(0), weights.data(), k));
    });
  });
}

KG_KERNEL("gemm_w4a16", "threaded", launch).tune("block", {65536, 1048576}).deterministic();

}  // namespace kg::cpu::gemm_w4a16_kernel
