// The ops of a small library, in whole tiles.
#include <kernelgate/suite.hpp>

namespace {

void describe_transpose(const kg::Case& c, kg::Problem& p) {
  const std::int64_t side = c.size("side");
  p.input("x", c.dtype(), {side, side});
  p.output("y", c.dtype(), {side, side});
  p.reference(side, [=](kg::Check& io, std::int64_t row) {
    kg::Reals y(side);
    for (std::int64_t j = 0; j < side; ++j) y[j] = io.read(io.element("x", j * side + row))[0];
    io.expect(io.row("y", row), y);
  });
}

void describe_gram(const kg::Case& c, kg::Problem& p) {
  const std::int64_t tiles = c.size("tiles");
  p.input("x", c.dtype(), {tiles * 16, 64});
  p.output("y", c.dtype(), {tiles * 16, 16});
  p.reference(tiles * 16, [](kg::Check& io, std::int64_t row) {
    kg::Reals y(16);
    for (int j = 0; j < 16; ++j)
      y[j] = kg::dot(io.read(io.row("x", row)), io.read(io.row("x", row / 16 * 16 + j)));
    io.expect(io.row("y", row), y);
  });
}

KG_SUITE("transpose", "y = x^T", describe_transpose)
    .dtypes({"f32"})
    .width("side", {.least = 64, .most = 4096, .multiple = 64, .typical = 64})
    .timed_on_gpu({"dtype=f32 side=4096"});

KG_SUITE("gram", "x x^T for each 16 rows", describe_gram)
    .dtypes({"f32"})
    .count("tiles", {.least = 1, .most = 16384})
    .timed_on_gpu({"dtype=f32 tiles=16384"});

}  // namespace
