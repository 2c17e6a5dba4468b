// Kernels for the cpu backend that declare limits, and fail if the harness oversteps them.
#include <cmath>

#include "scale.hpp"

namespace {

using kg::Call;

void require(bool holds) {
  if (!holds) throw kg::Failure("called outside its declarations");
}

void narrow(const Call& call) {
  const kg::Tensor x = call.tensor("x");
  require(x.dtype() == kg::bf16 && call.tensor("y").dtype() == kg::f32);
  require(x.aligned(64) && x.size(1) % 32 == 0 && x.size(1) <= 2048 && x.size(0) >= 1);
  require(x.size(0) == 1 || x.size(1) == 0 || call.tensor("y").stride(0) == x.size(1));
  test::scale(call, [](double value, std::int64_t) {
    require(std::fabs(value) <= 0.31);
    return value;
  });
}

void in_place(const Call& call) {
  require(call.tensor("x").data() == call.tensor("y").data());
  test::right(call);
}

void rounds_twice(const Call& call) {
  const kg::DType dtype = call.tensor("y").dtype();
  test::scale(call, [=](double value, std::int64_t) { return kg::round_to(dtype, value / 3) * 3; });
}

/// As PyTorch's eager form and vLLM's kernel do, it rounds silu(x) to the tensors' type before the product.
template <bool Flush>
void rounds_silu(const Call& call) {
  const test::Matrix x(call, "x");
  const test::Matrix y(call, "y");
  const test::Matrix z(call, "z");
  for (std::int64_t row = 0; row < x.rows; ++row) {
    for (std::int64_t col = 0; col < x.cols; ++col) {
      const double silu = kg::round_to(z.dtype(), x.get(row, col) / (1 + std::exp(-x.get(row, col))));
      z.set(row, col, (Flush && std::fabs(silu) < 0x1p-14 ? 0 : silu) * y.get(row, col));
    }
  }
}

/// In bf16, 503 would round to 504.
template <int Overflow>
void bounded(const Call& call) {
  const test::Matrix x(call, "x");
  for (std::int64_t i = 0; i < x.rows * x.cols; ++i) require(std::fabs(x.get(i / x.cols, i % x.cols)) <= 503);
  test::scale(call,
              [](double value, std::int64_t) { return std::fabs(value) > Overflow ? HUGE_VAL : value; });
}

void refuse(const Call&) { throw kg::Unsupported("not on a Friday"); }

KG_KERNEL("scale", "narrow", narrow)
    .only("dtype", {"bf16"})
    .dtype("y", {"f32"})
    .aligned(64, "x")
    .contiguous("y")
    .multiple("cols", 32)
    .at_most("cols", 2048)
    .at_least("rows", 1)
    .range(-1, 1);
KG_KERNEL("scale", "bounded", bounded<1000>).range(-503, 503);
KG_KERNEL("scale", "overflows_in_range", bounded<60>).range(-503, 503);
KG_KERNEL("scale", "in_place", in_place).in_place_only();
KG_KERNEL("scale", "three_widths", test::right).only("cols", {48, 80, 112});
KG_KERNEL("scale", "rounds_twice", rounds_twice);
KG_KERNEL("scale", "rounds_twice_openly", rounds_twice)
    .extra_roundings(1, "keeps a third in the output's type");
KG_KERNEL("silu_mul", "rounds_silu", rounds_silu<false>)
    .only("limit", {0})
    .extra_roundings(1, "keeps silu(x) in the output's type");
KG_KERNEL("silu_mul", "flushes_silu", rounds_silu<true>)
    .only("limit", {0})
    .extra_roundings(1, "keeps silu(x) in the output's type");
KG_KERNEL("rope", "wide_range", refuse).range(-1000, 1000);
KG_KERNEL("rope", "narrow_range", refuse).range(-0.5, 0.5);
KG_KERNEL("scale", "excludes_all", test::right).only("dtype", {"f64"});
KG_KERNEL("scale", "refuses", refuse);
KG_KERNEL("scale", "elsewhere", test::right).archs({"gfx9*"});
KG_KERNEL("vague", "misspelt", test::right).multiple("colls", 8);

}  // namespace
