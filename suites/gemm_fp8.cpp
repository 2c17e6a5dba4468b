// y = (x * x_scale) (w * w_scale)^T for fp8 matrices, with scales by tensor, by row or by block.
#include <kernelgate/suite.hpp>

namespace gemm_fp8_suite {

constexpr std::int64_t kBlock = 128;
/// An item is a square of y.
constexpr std::int64_t kSide = 4;

/// Of up to kBlock products. Hopper adds 32 of them at a step to its running sum, and cuts each term to 13
/// bits below the largest. So a kernel must move that sum into fp32 after each block.
kg::Real dot_on_matrix_cores(std::span<const kg::Real> x, std::span<const kg::Real> w, double least_normal) {
  constexpr std::size_t kStep = 32;
  constexpr double kCut = 0x1p-13;
  kg::Real sum = kg::dot(x, w);
  if (sum.error == 0 && sum.magnitude * kCut < 1) return sum;  // Of small whole numbers.
  double largest = 0, gains = 0, losses = 0, step = 0, terms = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    step += x[i].value * w[i].value;
    if (x[i].value * w[i].value != 0) {
      largest =
          std::max(largest, std::max(x[i].magnitude, least_normal) * std::max(w[i].magnitude, least_normal));
      ++terms;
    }
    if (i % kStep + 1 < kStep && i + 1 < x.size()) continue;
    (step > 0 ? gains : losses) += std::fabs(std::exchange(step, 0));
    terms += 2;
  }
  sum.error += terms * kCut * std::max({largest, gains, losses});
  return sum;
}

void describe(const kg::Case& c, kg::Problem& p) {
  const std::int64_t m = c.size("m"), n = c.size("n"), k = c.size("k");
  const bool by_block = c.text("scales") == "block", by_tensor = c.text("scales") == "tensor";
  const std::int64_t scale_columns = by_block ? (k + kBlock - 1) / kBlock : 1;
  const std::int64_t rows_of_w_scale = p.integer("rows_of_w_scale", by_block ? kBlock : 1);
  const double least_normal = kg::power_of_two(kg::format_of(c.dtype()).least_exponent);

  constexpr std::uint32_t kValues = kg::kFiniteValues | KG_VALUES_EXACT;
  p.input("x", c.dtype(), {m, k}).values(kValues).aligned(16);
  p.input("w", c.dtype(), {n, k}).values(kValues).aligned(16);
  p.input("x_scale", kg::f32, {by_tensor ? 1 : m, scale_columns}).uniform(0.05, 0.5).exact();
  p.input("w_scale", kg::f32, {by_tensor ? 1 : (n + rows_of_w_scale - 1) / rows_of_w_scale, scale_columns})
      .uniform(0.05, 0.5)
      .exact();
  p.output("y", c.dtype("out"), {m, n});
  p.flops(2.0 * m * n * k, KG_PEAK_MATRIX_8BIT);

  const std::int64_t across = (n + kSide - 1) / kSide;
  p.reference((m + kSide - 1) / kSide * across, [=](kg::Check& io, std::int64_t item) {
    const std::int64_t top = item / across * kSide, left = item % across * kSide;
    for (std::int64_t column = left; column < std::min(left + kSide, n); ++column) {
      const kg::Reals w = io.read(io.row("w", column));
      const kg::Reals w_scale = io.read(io.row("w_scale", by_tensor ? 0 : column / rows_of_w_scale));
      for (std::int64_t row = top; row < std::min(top + kSide, m); ++row) {
        const kg::Reals x = io.read(io.row("x", row)),
                        x_scale = io.read(io.row("x_scale", by_tensor ? 0 : row));
        kg::Sum y;
        for (std::int64_t first = 0; first < k; first += kBlock) {
          const std::int64_t count = std::min(kBlock, k - first), block = by_block ? first / kBlock : 0;
          // A kernel may also scale each element first, and sum all of k in fp32.
          const kg::Real sum = dot_on_matrix_cores(std::span(x).subspan(first, count),
                                                   std::span(w).subspan(first, count), least_normal) *
                               x_scale[block] * w_scale[block];
          y.add({sum.value, sum.error + (0.5 * k + 2) * kg::kUlp * sum.magnitude, sum.magnitude});
        }
        io.expect(io.element("y", row * n + column), {y.total()});
      }
    }
  });
}

KG_SUITE("gemm_fp8", "y = x W^T, for scaled fp8 matrices", describe)
    .dtypes({"e4m3fn", "e4m3fnuz"})
    .count("m")
    .width("k", {.least = 16, .multiple = 16, .typical = 144})
    .count("n", {.typical = 9})
    .option("scales", {"tensor", "row", "block"})
    .option("out", {"bf16", "f16", "f32"})
    .quick({"dtype=e4m3fn m=67 k=144 n=131 scales=block", "dtype=e4m3fn m=3 k=4112 n=5 out=f32 values=exact"})
    .full({"dtype=e4m3fn m=515 k=400 n=259 scales=block out=f32 values=exact",
           "dtype=e4m3fnuz m=259 k=1040 n=264 scales=row", "dtype=e4m3fn m=2200 k=16 n=2100"})
    .timed_on_gpu({"dtype=e4m3fn m=4096 k=4096 n=4096", "dtype=e4m3fn m=4096 k=4096 n=4096 scales=block"})
    .timed_on_cpu({"dtype=e4m3fn m=32 k=256 n=64"});

}  // namespace gemm_fp8_suite
