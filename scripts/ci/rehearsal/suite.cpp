// y[row] = the sum of x[row].
#include <kernelgate/suite.hpp>

namespace {

void describe(const kg::Case& c, kg::Problem& p) {
  const std::int64_t rows = c.size("rows");
  p.input("x", c.dtype(), {rows, c.size("cols")}).normal(1);
  p.output("y", c.dtype(), {rows});
  p.reference(rows, [](kg::Check& io, std::int64_t row) {
    io.expect(io.element("y", row), {kg::sum(io.read(io.row("x", row)))});
  });
}

KG_SUITE("row_sum", "y = the sum of each row of x", describe)
    .dtypes({"f32"})
    .count("rows", {.most = 64})
    .width("cols", {.most = 512})
    .timed_on_cpu({"dtype=f32 rows=4 cols=64", "dtype=f32 rows=8 cols=128"});

}  // namespace
