#include <kernelgate/suite.hpp>

namespace {

void describe(const kg::Case& c, kg::Problem& p) {
  const std::int64_t rows = c.size("rows");
  p.input("x", kg::u16, {rows, c.size("cols")}).bits();
  p.output("y", kg::u16, {rows, c.size("cols")});
  p.reference(rows, [](kg::Check& io, std::int64_t row) {
    io.expect_bits(io.row("y", row), io.bits(io.row("x", row)));
  });
}

KG_SUITE("copy", "y = x", describe).count("rows").width("cols");

}  // namespace
