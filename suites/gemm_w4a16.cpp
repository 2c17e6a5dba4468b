// y = x W for weights of 4 bits: W[i, j] = (q[i, j] - zero[g, j]) * scales[g, j], where g is the group of row
// i.
#include <kernelgate/suite.hpp>

namespace gemm_w4a16_suite {

/// An item is up to this many rows of the eight columns that share a word.
constexpr std::int64_t kRows = 4;

/// Of column 0 to 7 of a word. AWQ keeps the even columns in the lower half.
int nibble_of_column(std::int64_t word, int column, bool is_awq) {
  return static_cast<int>(word >> 4 * (is_awq ? column / 2 + column % 2 * 4 : column) & 15);
}

void describe(const kg::Case& c, kg::Problem& p) {
  const kg::DType dtype = c.dtype();
  const std::int64_t m = c.size("m"), n = c.size("n"), k = c.size("k");
  const std::int64_t group = p.integer("group_rows", c.size("group") > 0 ? c.size("group") : k);
  const std::int64_t groups = (k + group - 1) / group, words = n / 8;
  const bool is_awq = c.text("packing") == "awq", has_zeros = c.flag("zeros");
  const int added_to_zero = !is_awq && c.text("gptq_zeros") == "minus_one" ? 1 : 0;

  p.input("x", dtype, {m, k}).values(kg::kFiniteValues | KG_VALUES_EXACT, 1e12).aligned(16);
  p.input("qweight", kg::i32, is_awq ? kg::Problem::Shape{k, words} : kg::Problem::Shape{k / 8, n})
      .aligned(is_awq ? 4 : 16);
  p.input("scales", dtype, {groups, n}).uniform(0.01, 0.1).values(KG_VALUES_EXACT).aligned(16);
  if (has_zeros) p.input("qzeros", kg::i32, {groups, words});
  p.output("y", dtype, {m, n});
  p.flops(2.0 * m * n * k, KG_PEAK_MATRIX);

  p.reference((m + kRows - 1) / kRows * words, [=](kg::Check& io, std::int64_t item) {
    const std::int64_t top = item / words * kRows, word = item % words;
    std::vector<kg::Reals> columns(8, kg::Reals(k));
    for (std::int64_t g = 0; g < groups; ++g) {
      const std::vector<double> scales = io.numbers({"scales", g * n + 8 * word, 8});
      const std::int64_t zeros = has_zeros ? io.integer("qzeros", g * words + word) : 0;
      for (std::int64_t i = g * group; i < std::min((g + 1) * group, k); ++i) {
        for (int j = 0; j < 8; ++j) {
          const auto q = is_awq ? nibble_of_column(io.integer("qweight", i * words + word), j, true)
                                : io.integer("qweight", i / 8 * n + 8 * word + j) >> 4 * (i % 8) & 15;
          const int zero = has_zeros ? nibble_of_column(zeros, j, is_awq) + added_to_zero : 8;
          const double weight = static_cast<double>(q - zero) * scales[j];
          // A kernel may round the weight to the dtype, as one for the matrix cores must.
          columns[j][i] = {weight, std::fabs(kg::round_to(dtype, weight) - weight), std::fabs(weight)};
        }
      }
    }
    for (std::int64_t row = top; row < std::min(top + kRows, m); ++row) {
      const kg::Reals x = io.read(io.row("x", row));
      kg::Reals y(8);
      for (int j = 0; j < 8; ++j) y[j] = kg::dot(x, columns[j]);
      io.expect({"y", row * n + 8 * word, 8}, y);
    }
  });
}

KG_SUITE("gemm_w4a16", "y = x W, for grouped weights of 4 bits", describe)
    .dtypes({"f16", "bf16"})
    .count("m", {.typical = 2})
    .width("k", {.least = 32, .multiple = 32, .typical = 160})
    .count("n", {.least = 8, .multiple = 8, .typical = 24})
    .option("packing", {"gptq", "awq"})
    .option("group", {128, 32, 64, 0})
    .option("zeros", {1, 0})
    .convention("gptq_zeros", {"minus_one", "as_is"})
    .quick({"dtype=bf16 m=67 k=96 n=72 packing=awq group=32", "dtype=f16 m=1 k=4128 n=136 values=exact"})
    .full({"dtype=f16 m=257 k=1024 n=264", "dtype=bf16 m=131 k=2048 n=256 packing=awq values=exact",
           "dtype=f16 m=1 k=14336 n=512 packing=awq values=exact"})
    .timed_on_gpu({"dtype=f16 m=1 k=4096 n=14336", "dtype=f16 m=1 k=4096 n=14336 packing=awq",
                   "dtype=f16 m=512 k=4096 n=14336"})
    .timed_on_cpu({"dtype=f16 m=1 k=1024 n=256"});

}  // namespace gemm_w4a16_suite
