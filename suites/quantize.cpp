// Each group of a row gets a scale from its largest magnitude, and q = x / scale in a narrow type.
#include <kernelgate/suite.hpp>

namespace quantize_suite {

constexpr std::int64_t kMxGroup = 32;

/// Of the power of two by which MXFP4 divides a group. Its own largest number is 6.
int mx_exponent(double largest, std::string_view rule) {
  if (largest == 0) return -127;
  const int binade = std::ilogb(largest);
  const double fraction = std::scalbn(largest, -binade);
  const bool rounds_up = rule == "even" ? fraction >= 1.75 : rule == "ceil" && fraction > 1.5;
  return std::clamp(binade + (rounds_up ? 1 : 0) - 2, -127, 127);
}

/// Nearest, with ties to the even code.
int mx_code(double value) {
  constexpr double kMagnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  int code = 0;
  for (; code < 7; ++code) {
    const double halfway = (kMagnitudes[code] + kMagnitudes[code + 1]) / 2;
    if (std::fabs(value) < halfway || (std::fabs(value) == halfway && code % 2 == 0)) break;
  }
  return code + (std::signbit(value) ? 8 : 0);
}

double largest_of(const std::vector<double>& x) {
  return std::fabs(std::ranges::max(x, {}, [](double value) { return std::fabs(value); }));
}

void describe_mxfp4(const kg::Case& c, kg::Problem& p) {
  const std::int64_t rows = c.size("rows"),
                     groups = c.size("groups") * ((c.size("size") + kMxGroup - 1) / kMxGroup);
  p.input("x", c.dtype(), {rows, groups * kMxGroup}).values(kg::kFiniteValues).aligned(16);
  p.output("q", kg::u8, {rows, groups * kMxGroup / 2}).aligned(16);
  p.output("scales", kg::u8, {rows, groups});

  p.reference(rows * groups, [rule = std::string(c.text("mx_scale"))](kg::Check& io, std::int64_t group) {
    const std::vector<double> x = io.numbers({"x", group * kMxGroup, kMxGroup});
    const int exponent = mx_exponent(largest_of(x), rule);
    const kg::Range range{"q", group * kMxGroup / 2, kMxGroup / 2};
    const std::vector<std::uint8_t> got = io.result_bits(range);
    std::vector<std::uint8_t> pairs(got.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      const int code = mx_code(std::scalbn(x[i], -exponent)), shift = i % 2 == 0 ? 0 : 4;
      pairs[i / 2] |=
          code % 8 != 0 ? code << shift : got[i / 2] & 8 << shift;  // A zero may have either sign.
    }
    io.expect_bits(range, pairs);
    io.expect_bits(io.element("scales", group), std::vector{static_cast<std::uint8_t>(exponent + 127)});
  });
}

void describe(const kg::Case& c, kg::Problem& p) {
  if (c.text("to") == "mxfp4") return describe_mxfp4(c, p);
  const std::int64_t rows = c.size("rows"), groups = c.size("groups"), size = c.size("size");
  const kg::DType to = c.dtype("to");
  const double most = to == kg::i8                                        ? 127
                      : to == kg::e4m3fnuz && c.text("fnuz_max") == "224" ? 224
                                                                          : kg::largest_finite(to);
  const double floor = c.text("least_amax") == "0" ? 0 : c.text("least_amax") == "0x1p-9" ? 0x1p-9 : 1e-10F;
  p.input("x", c.dtype(), {rows, groups * size}).values(kg::kFiniteValues);
  p.output("q", to, {rows, groups * size});
  p.output("scales", kg::f32, {rows, groups});

  p.reference(rows * groups, [=](kg::Check& io, std::int64_t group) {
    const std::vector<double> x = io.numbers({"x", group * size, size});
    const double largest = std::max(largest_of(x), floor);
    const kg::Real scale = largest > 0 ? kg::Real(largest) / most : 0;
    kg::Reals q(size);
    for (std::int64_t i = 0; i < size && largest > 0; ++i) q[i] = x[i] / scale;
    io.expect({"q", group * size, size}, q);
    io.expect(io.element("scales", group), {scale});
  });
}

KG_SUITE("quantize", "q = x / scale in int8, fp8 or MXFP4, with a scale for each group", describe)
    .floats()
    .count("rows")
    .width("size", {.least = 1})
    .count("groups", {.least = 1, .most = 4096, .typical = 2})
    .option("to", {"e4m3fn", "i8", "e4m3fnuz", "mxfp4"})
    .convention("least_amax", {"1e-10", "0x1p-9", "0"})
    .convention("fnuz_max", {"240", "224"})
    .convention("mx_scale", {"floor", "even", "ceil"})
    .timed_on_gpu({"dtype=bf16 rows=16384 size=7168 groups=1", "dtype=bf16 rows=16384 size=128 groups=56",
                   "dtype=bf16 rows=16384 size=7168 groups=1 to=i8",
                   "dtype=bf16 rows=16384 size=32 groups=224 to=mxfp4",
                   "dtype=bf16 rows=128 size=7168 groups=1"})
    .timed_on_cpu({"dtype=bf16 rows=8 size=4096 groups=1"});

}  // namespace quantize_suite
