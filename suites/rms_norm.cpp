// y = x * (w + bias) * scale / sqrt(mean(x^2) + eps), per row. With `residual`: first r += x, rounded and
// stored, and then the norm of that sum.
#include "norm.hpp"

namespace rms_norm_suite {

void describe(const kg::Case& c, kg::Problem& p) {
  const kg::DType dtype = c.dtype();
  const std::int64_t rows = c.size("rows");
  const std::int64_t cols = c.size("cols");
  const bool residual = c.flag("residual");
  const bool rounds_sum = c.text("residual_sum") == "rounded";
  const double limit =
      std::min(kg::suites::squares_limit(cols), kg::largest_finite(dtype)) / (residual ? 2 : 1);

  p.input("x", dtype, {rows, cols}).values(kg::kFiniteValues, limit);
  const kg::suites::Norm norm(c, p);
  if (residual) p.inout("r", dtype, {rows, cols}).values(kg::kFiniteValues, limit).exact();
  p.output("y", dtype, {rows, cols}).may_alias("x");
  p.flops(4.0 * rows * cols);

  p.reference(rows, [=](kg::Check& io, std::int64_t row) {
    kg::Reals x = io.read(io.row("x", row));
    if (residual) {
      const std::vector<double> r = io.numbers(io.row("r", row));
      kg::Reals stored(cols);
      for (std::int64_t j = 0; j < cols; ++j) {
        stored[j] = kg::round_to(dtype, x[j].value + r[j]);
        x[j] = rounds_sum ? stored[j] : x[j] + r[j];
      }
      io.expect(io.row("r", row), stored);
    }
    io.expect(io.row("y", row), norm(io, x));
  });
}

KG_SUITE("rms_norm", "y = x * w / sqrt(mean(x^2) + eps)", describe)
    .floats()
    .count("rows")
    .width("cols")
    .option("weight", {1, 0})
    .option("bias", {0, 1})
    .option("scale", {1, 3})
    .flag("residual")
    .convention("residual_sum", {"rounded", "unrounded"})
    .timed_on_gpu({"dtype=bf16 rows=1 cols=4096", "dtype=bf16 rows=128 cols=4096",
                   "dtype=bf16 rows=4096 cols=4096", "dtype=bf16 rows=1 cols=5120",
                   "dtype=bf16 rows=128 cols=5120", "dtype=bf16 rows=4096 cols=5120",
                   "dtype=bf16 rows=16384 cols=4096", "dtype=bf16 rows=16384 cols=4096 residual=1"})
    .timed_on_cpu({"dtype=f32 rows=16 cols=4096", "dtype=bf16 rows=16 cols=4096"});

}  // namespace rms_norm_suite
