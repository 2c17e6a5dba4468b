// quantize and the two quantised products, with a thread for each group or output.
#pragma once

#include <cmath>

#include "planted.cuh"

namespace kg::gpu::planted {

static __global__ void to_int8(Mistake mistake, const float* x, std::int8_t* q, float* scales,
                               std::int64_t groups, std::int64_t size) {
  const std::int64_t group = thread_index();
  if (group >= groups) return;
  float largest = mistake == kReciprocalOverflows ? 0 : 1e-10F;
  for (std::int64_t i = 0; i < size; ++i) largest = fmaxf(largest, fabsf(x[group * size + i]));
  const float factor = largest > 0 ? 127 / largest : 0;
  scales[group] = largest / 127;
  for (std::int64_t i = group * size; i < (group + 1) * size; ++i)
    q[i] = static_cast<std::int8_t>(rintf(fmaxf(fminf(x[i] * factor, 127), -127)));
}

template <Mistake M>
void add_quantize(const char* variant) {
  const auto run = [](const Call& call) {
    const Tensor scales = call.tensor("scales");
    launch(to_int8, {ceil_div(scales.count(), kThreads), kThreads}, call.stream(), M,
           call.tensor("x").data<float>(), call.tensor("q").data<std::int8_t>(), scales.data<float>(),
           scales.count(), call.integer("size"));
  };
  Kernel& kernel = add("quantize", variant, run).only("dtype", {"f32"}).only("to", {"i8"}).contiguous();
  if (M == kReciprocalOverflows) kernel.convention("least_amax", "0");
}

struct ProductSizes {
  explicit ProductSizes(const Call& call)
      : m(call.integer("m")), n(call.integer("n")), k(call.integer("k")) {}

  Grid grid() const { return {ceil_div(m * n, kThreads), kThreads}; }

  std::int64_t m, n, k;
};

inline Kernel& add_product(const char* op, const char* variant, Kernel::Function run) {
  return add(op, variant, run).at_most("m", 64).at_most("n", 256).at_most("k", 1024).contiguous();
}

static __global__ void awq_product(Mistake mistake, ProductSizes s, const Half* x, const unsigned* words,
                                   const Half* scales, const unsigned* zeros, Half* y, std::int64_t group) {
  const std::int64_t row = thread_index() / s.n, column = thread_index() % s.n;
  if (row >= s.m) return;
  const std::int64_t shift = column % 8 / 2 * 4 + column % 2 * 16,
                     zero_shift = mistake == kZerosInPlainOrder ? column % 8 * 4 : shift;
  float sum = 0;
  for (std::int64_t i = 0; i < s.k; ++i) {
    const auto q = static_cast<float>(words[(i * s.n + column) / 8] >> shift & 15),
               zero = static_cast<float>(zeros[(i / group * s.n + column) / 8] >> zero_shift & 15);
    sum += to_float(x[row * s.k + i]) * ((q - zero) * to_float(scales[i / group * s.n + column]));
  }
  y[row * s.n + column] = from_float<Half>(sum);
}

template <Mistake M>
void add_awq_product(const char* variant) {
  const auto run = [](const Call& call) {
    const ProductSizes sizes(call);
    launch(awq_product, sizes.grid(), call.stream(), M, sizes, call.tensor("x").data<Half>(),
           call.tensor("qweight").data<unsigned>(), call.tensor("scales").data<Half>(),
           call.tensor("qzeros").data<unsigned>(), call.tensor("y").data<Half>(), call.integer("group_rows"));
  };
  add_product("gemm_w4a16", variant, run).only("dtype", {"f16"}).only("packing", {"awq"}).only("zeros", {1});
}

static __global__ void fp8_product(Mistake mistake, ProductSizes s, const std::uint8_t* x,
                                   const std::uint8_t* w, Matrix<const float> x_scale,
                                   Matrix<const float> w_scale, float* y) {
  const std::int64_t row = thread_index() / s.n, column = thread_index() % s.n;
  if (row >= s.m) return;
  // In the bits of an f16, a code is 2^-8 times its value.
  const auto value = [](unsigned code) {
    return 256 * to_float(Half{static_cast<std::uint16_t>((code & 0x80) << 8 | (code & 0x7F) << 7)});
  };
  float sum = 0;
  for (std::int64_t i = 0; i < s.k; ++i) {
    const std::int64_t block =
        i / 128 - (mistake == kPartialBlockScale && i >= 128 && i / 128 == s.k / 128 ? 1 : 0);
    sum += value(x[row * s.k + i]) * value(w[column * s.k + i]) * x_scale[row][block] *
           w_scale[column / 128][block];
  }
  y[row * s.n + column] = sum;
}

template <Mistake M>
void add_fp8_product(const char* variant) {
  const auto run = [](const Call& call) {
    const ProductSizes sizes(call);
    launch(fp8_product, sizes.grid(), call.stream(), M, sizes, call.tensor("x").data<std::uint8_t>(),
           call.tensor("w").data<std::uint8_t>(), Matrix<const float>(call.tensor("x_scale")),
           Matrix<const float>(call.tensor("w_scale")), call.tensor("y").data<float>());
  };
  add_product("gemm_fp8", variant, run)
      .only("dtype", {"e4m3fn"})
      .only("scales", {"block"})
      .only("out", {"f32"});
}

inline void add_quantized_bugs() {
  add_quantize<kNone>("twin");
  add_quantize<kReciprocalOverflows>("reciprocal-overflows");
  add_awq_product<kNone>("twin");
  add_awq_product<kZerosInPlainOrder>("zeros-in-plain-order");
  add_fp8_product<kNone>("twin");
  add_fp8_product<kPartialBlockScale>("partial-block-scale");
}

}  // namespace kg::gpu::planted
