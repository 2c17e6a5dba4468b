// y = x in another float type, rounded to nearest even, and bit-exact but for the payload of a NaN. Into
// fp8, finite values saturate. Libraries disagree on an infinity there: it may saturate too, or stay
// what the type has for it, which is NaN in the two e4m3 types.
#include <kernelgate/suite.hpp>

namespace cast_suite {

constexpr const char* kTypes[] = {"f32", "f16", "bf16", "e4m3fn", "e4m3fnuz", "e5m2"};

/// The bits of input `i`: for each code of `coarse` in turn its value, the point halfway to the next
/// magnitude, and that point's two neighbours in `from`.
std::uint64_t boundary(kg::DType from, kg::DType coarse, std::uint64_t i) {
  const std::uint64_t code = i / 4 * 0x9E3779B1 % (std::uint64_t{1} << coarse.bits);
  const double value = kg::decode(coarse, code);
  if (i % 4 == 0 || !std::isfinite(value)) return kg::encode(from, value);
  const double halfway = value + std::copysign(kg::spacing(coarse, value) / 2, value);
  return kg::encode(from, halfway) + i % 4 - 2;
}

template <class Bits>
void fill_boundaries(kg::TensorSpec& x, kg::DType from, kg::DType to) {
  x.generated<Bits>([=](std::uint64_t key, std::int64_t first, std::span<Bits> out) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::uint64_t turn = (key >> 32) + first + i;
      out[i] = static_cast<Bits>(to.bits < from.bits ? boundary(from, to, turn) : turn * 0x9E3779B1);
    }
  });
}

/// The bits that are right for `value`, given that the kernel wrote `got`.
std::uint64_t converted(kg::DType to, double value, std::uint64_t got) {
  const double largest = kg::largest_finite(to);
  if (to.bits == 8 && std::fabs(value) > largest) {
    const std::uint64_t saturated = kg::encode(to, std::copysign(largest, value));
    if (std::isfinite(value) || got == saturated) return saturated;
  }
  const std::uint64_t nearest = kg::encode(to, value);
  return nearest == kg::format_of(to).nan && std::isnan(kg::decode(to, got)) ? got : nearest;
}

template <class Bits>
void expect_row(kg::Check& io, std::int64_t row, kg::DType to) {
  const std::vector<double> x = io.numbers(io.row("x", row));
  // A row that needs no look at the result can be judged when only part of it was run.
  const bool is_finite = std::ranges::all_of(x, [](double value) { return std::isfinite(value); });
  std::vector<Bits> y = is_finite ? std::vector<Bits>(x.size()) : io.result_bits<Bits>(io.row("y", row));
  for (std::size_t j = 0; j < y.size(); ++j) y[j] = static_cast<Bits>(converted(to, x[j], y[j]));
  io.expect_bits(io.row("y", row), y);
}

template <class Body>
void with_bits(kg::DType dtype, Body&& body) {
  if (dtype.bits == 8) return body(std::uint8_t{});
  if (dtype.bits == 16) return body(std::uint16_t{});
  body(std::uint32_t{});
}

void describe(const kg::Case& c, kg::Problem& p) {
  const kg::DType from = c.dtype();
  const kg::DType to = c.dtype("to");
  const std::int64_t rows = c.size("rows");
  const std::int64_t cols = c.size("cols");

  kg::TensorSpec& x = p.input("x", from, {rows, cols}).exact();
  if (c.flag("boundaries")) {
    with_bits(from, [&]<class Bits>(Bits) { fill_boundaries<Bits>(x, from, to); });
  } else {
    x.normal(8).values(kg::kFiniteValues | KG_VALUES_SPECIAL | (from.bits <= 16 ? KG_VALUES_CODES : 0));
  }
  p.output("y", to, {rows, cols}).exact();

  p.reference(rows, [=](kg::Check& io, std::int64_t row) {
    with_bits(to, [&]<class Bits>(Bits) { expect_row<Bits>(io, row, to); });
  });
}

/// For each pair of types: at the quick level all that fp8 can tell apart, and at the full level all that
/// 16 bits can.
kg::Suite& with_every_code(kg::Suite& suite) {
  for (const char* from : kTypes) {
    for (const char* to : kTypes) {
      const std::string pair = std::string("dtype=") + from + " to=" + to;
      suite.quick({(pair + " rows=1 cols=1024 boundaries=1").c_str()});
      if (kg::dtype_named(from).bits == 16) suite.full({(pair + " rows=1 cols=65536 values=codes").c_str()});
      if (kg::dtype_named(from).bits > 16) suite.full({(pair + " rows=4 cols=65536 boundaries=1").c_str()});
    }
  }
  return suite;
}

[[maybe_unused]] const kg::Suite& suite = with_every_code(
    kg::Suite::add("cast", "y = x in another float type", describe)
        .dtypes({"f32", "f16", "bf16", "e4m3fn", "e4m3fnuz", "e5m2"})
        .dtypes({"f32", "f16", "bf16", "e4m3fn", "e4m3fnuz", "e5m2"}, "to")
        .count("rows")
        .width("cols")
        .flag("boundaries")
        .timed_on_gpu({"dtype=bf16 to=e4m3fn rows=1 cols=4096", "dtype=bf16 to=e4m3fn rows=128 cols=4096",
                       "dtype=bf16 to=e4m3fn rows=4096 cols=5120",
                       "dtype=bf16 to=e4m3fn rows=16384 cols=4096",
                       "dtype=e4m3fn to=bf16 rows=16384 cols=4096", "dtype=f32 to=bf16 rows=16384 cols=4096"})
        .timed_on_cpu({"dtype=bf16 to=e4m3fn rows=8 cols=4096"}));

}  // namespace cast_suite
