// Ops whose mistakes show only on data that no random draw gives.
#include <kernelgate/suite.hpp>

namespace {

constexpr std::int64_t kDim = 32;

void describe_attend(const kg::Case& c, kg::Problem& p) {
  const std::int64_t rows = c.size("rows"), slots = c.size("slots");
  p.input("q", kg::f32, {rows, kDim}).values(KG_VALUES_LARGE, 128).dense();
  p.input("k", kg::f32, {slots, kDim}).values(KG_VALUES_LARGE, 128).dense();
  p.input("v", kg::f32, {rows, slots}).dense();
  p.input("lengths", kg::i32, {rows}).integers(1, slots);
  p.output("y", kg::f32, {rows});
  p.reference(rows, [=](kg::Check& io, std::int64_t row) {
    const kg::Reals q = io.read(io.row("q", row));
    kg::Reals weights, values;
    double top = -HUGE_VAL;
    for (std::int64_t t = 0; t < io.integer("lengths", row); ++t) {
      weights.push_back(kg::dot(q, io.read(io.row("k", t))));
      values.push_back(io.read(io.element("v", row * slots + t))[0]);
      top = std::max(top, weights.back().value);
    }
    for (kg::Real& weight : weights) weight = kg::exp(weight - top);
    io.expect(io.element("y", row), {kg::dot(weights, values) / kg::sum(weights)});
  });
}

KG_SUITE("attend", "softmax(q K^T) v, over the first `length` slots", describe_attend)
    .count("rows", {.most = 16})
    .width("slots", {.least = 1, .most = 40});

void describe_set_first(const kg::Case& c, kg::Problem& p) {
  p.inout("x", kg::f32, {c.size("n")});
  p.reference(1, [](kg::Check& io, std::int64_t) { io.expect(io.element("x", 0), {1}); });
}

KG_SUITE("set_first", "x[0] = 1", describe_set_first).width("n", {.least = 1, .most = 200});

void describe_swap_rows(const kg::Case& c, kg::Problem& p) {
  const std::int64_t rows = c.size("rows"), cols = c.size("cols"), slots = rows + c.size("spare");
  p.input("ids", kg::i64, {rows}).distinct(0, slots - 1);
  p.inout("pool", kg::u8, {slots, cols}).dense();
  p.inout("x", kg::u8, {rows, cols}).dense();
  p.reference(rows, [](kg::Check& io, std::int64_t row) {
    const auto pooled = io.row("pool", io.integer("ids", row)), own = io.row("x", row);
    io.expect_bits(pooled, io.bits(own));
    io.expect_bits(own, io.bits(pooled));
  });
}

KG_SUITE("swap_rows", "swaps x[i] and pool[ids[i]]", describe_swap_rows)
    .count("rows", {.most = 16})
    .width("cols", {.least = 1, .most = 512})
    .count("spare");

}  // namespace
