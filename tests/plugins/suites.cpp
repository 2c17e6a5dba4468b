// Small ops for the tests of the harness.
#include <algorithm>
#include <kernelgate/suite.hpp>

namespace {

template <class Formula>
void describe_elementwise(const kg::Case& c, kg::Problem& p, Formula formula) {
  const std::int64_t rows = c.size("rows");
  const std::int64_t cols = c.size("cols");
  p.input("x", c.dtype(), {rows, cols}).values(KG_VALUES_ZEROS | KG_VALUES_LARGE | KG_VALUES_SPECIAL, 1e30);
  p.output("y", c.dtype(), {rows, cols}).may_alias("x");
  p.flops(static_cast<double>(rows * cols));
  p.reference(rows, [=](kg::Check& io, std::int64_t row) {
    kg::Reals y = io.read(io.row("x", row));
    for (kg::Real& element : y) element = formula(element);
    io.expect(io.row("y", row), y);
  });
}

void scale(const kg::Case& c, kg::Problem& p) {
  const double factor = p.scalar("factor", 0.3);
  describe_elementwise(c, p, [=](const kg::Real& x) { return x * factor; });
}

void vague(const kg::Case& c, kg::Problem& p) {
  describe_elementwise(c, p, [](const kg::Real&) { return kg::Real(1, 2, 1); });
}

void forgetful(const kg::Case& c, kg::Problem& p) {
  scale(c, p);
  p.reference(0, [](kg::Check&, std::int64_t) {});
}

/// The positive elements in any order, then anything; their count; and a table with one entry set.
void positives(const kg::Case& c, kg::Problem& p) {
  const std::int64_t n = c.size("n");
  p.input("x", kg::i32, {n})
      .generated<std::int32_t>([](std::uint64_t key, std::int64_t first, std::span<std::int32_t> out) {
        for (std::int32_t& element : out)
          element = static_cast<std::int32_t>(kg::random_bits(key, first++) % 19) - 9;
      });
  p.output("kept", kg::i32, {n});
  p.inout("counts", kg::i64, {2});
  p.reference(1, [=](kg::Check& io, std::int64_t) {
    std::vector<std::int32_t> kept = io.bits<std::int32_t>(io.all("x"));
    std::erase_if(kept, [](std::int32_t element) { return element <= 0; });
    const std::int64_t count = std::ssize(kept);
    io.expect_unordered({"kept", 0, count}, kept);
    io.expect_anything({"kept", count, n - count});
    io.expect_bits(io.element("counts", 0), std::vector{count});
  });
}

/// One row goes to the first slot of a cache.
void put(const kg::Case& c, kg::Problem& p) {
  p.input("x", kg::f32, {1, c.size("cols")});
  p.inout("cache", kg::f32, {c.size("slots"), c.size("cols")});
  p.reference(1,
              [](kg::Check& io, std::int64_t) { io.expect_bits(io.row("cache", 0), io.bits(io.all("x"))); });
}

/// Its reference reads the whole input at once.
void greedy(const kg::Case& c, kg::Problem& p) {
  p.input("x", kg::u8, {c.size("n")});
  p.output("y", kg::f32, {1});
  p.reference(1,
              [](kg::Check& io, std::int64_t) { io.expect(io.all("y"), {kg::sum(io.read(io.all("x")))}); });
}

void thirds(const kg::Case& c, kg::Problem& p) {
  describe_elementwise(c, p, [](const kg::Real& x) { return x / 3; });
}

/// The greatest of each row.
void peak(const kg::Case& c, kg::Problem& p) {
  p.input("x", kg::f32, {c.size("rows"), c.size("cols")}).values(KG_VALUES_LARGE);
  p.output("y", kg::f32, {c.size("rows"), 1});
  p.reference(c.size("rows"), [](kg::Check& io, std::int64_t row) {
    io.expect(io.row("y", row), {std::ranges::max(io.numbers(io.row("x", row)))});
  });
}

KG_SUITE("thirds", "y = x / 3", thirds).dtypes({"f64"}).count("rows").width("cols");
KG_SUITE("peak", "the greatest of each row", peak).count("rows").width("cols", {.least = 1});
KG_SUITE("put", "a row into a cache", put).count("slots", {.least = 1}).width("cols");
KG_SUITE("greedy", "a sum in one item", greedy).width("n");
KG_SUITE("scale", "y = 0.3 x", scale)
    .dtypes({"f32", "bf16"})
    .count("rows")
    .width("cols")
    .timed_on_cpu({"dtype=f32 rows=8 cols=64", "dtype=f32 rows=16 cols=64"})
    .timed_on_gpu({"dtype=f32 rows=8 cols=64", "dtype=f32 rows=64 cols=64"});
KG_SUITE("vague", "a bound that admits anything", vague).dtypes({"f32"}).count("rows").width("cols");
KG_SUITE("forgetful", "a reference with no expectation", forgetful)
    .dtypes({"f32"})
    .count("rows")
    .width("cols");
KG_SUITE("positives", "the positive elements", positives).width("n");

}  // namespace
