// y = exp(x - max(x)) / sum(exp(x - max(x))), per row. -inf gives 0. A row of only -inf is a convention.
#include <kernelgate/suite.hpp>

namespace softmax_suite {

/// Far past where exp overflows, yet small enough for a kernel to scale x before it subtracts.
constexpr double kLimit = 65504;

void describe(const kg::Case& c, kg::Problem& p) {
  const std::int64_t rows = c.size("rows");
  const std::int64_t cols = c.size("cols");

  p.input("x", c.dtype(), {rows, cols}).normal(2).values(kg::kFiniteValues | KG_VALUES_MASKED, kLimit);
  p.output("y", c.dtype(), {rows, cols}).may_alias("x");
  p.flops(5.0 * rows * cols);

  const std::string_view convention = c.text("masked_row");
  const kg::Real of_masked_row = convention == "zeros" ? 0
                                 : convention == "nan" ? std::nan("")
                                                       : kg::Real(1) / static_cast<double>(cols);

  p.reference(rows, [=](kg::Check& io, std::int64_t row) {
    const std::vector<double> x = io.numbers(io.row("x", row));
    kg::Reals y(cols, of_masked_row);
    const double largest = cols > 0 ? *std::ranges::max_element(x) : -HUGE_VAL;
    if (largest > -HUGE_VAL) {
      for (std::int64_t j = 0; j < cols; ++j) y[j] = kg::exp(kg::Real(x[j]) - largest);
      const kg::Real total = kg::sum(y);
      for (kg::Real& share : y) share = share.value == 0 ? 0 : share / total;
    }
    io.expect(io.row("y", row), y);
  });
}

KG_SUITE("softmax", "y = exp(x) / sum(exp(x)), per row", describe)
    .floats()
    .count("rows")
    .width("cols")
    .convention("masked_row", {"zeros", "nan", "uniform"})
    // Rows that take a few blocks each.
    .quick({"dtype=f32 rows=3 cols=9000", "dtype=bf16 rows=3 cols=2051"})
    .full({"dtype=f32 rows=7 cols=248320 values=masked", "dtype=bf16 rows=40 cols=248320"})
    .timed_on_gpu({"dtype=f32 rows=1 cols=248320", "dtype=f32 rows=128 cols=248320",
                   "dtype=f32 rows=256 cols=248320", "dtype=bf16 rows=4096 cols=248320",
                   "dtype=bf16 rows=16384 cols=4096"})
    .timed_on_cpu({"dtype=f32 rows=8 cols=4096"});

}  // namespace softmax_suite
