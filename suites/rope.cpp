// Rotates the first r elements of each head of q, and of k if there is one. Pair j turns by the fp32
// product pos * inv_freq[j]: (x, y) becomes (x cos - y sin, y cos + x sin). NeoX pairs j with j + r/2,
// and GPT-J pairs 2j with 2j + 1. The other elements are copied. With `norm`, each head first goes
// through an RMS norm with a weight.
#include "norm.hpp"

namespace rope_suite {

constexpr double kBase = 1e7;
constexpr std::int64_t kElementsPerItem = 2048;

struct Names {
  const char* in;
  const char* weight;
  const char* out;
};

constexpr Names kQ{"q", "q_weight", "q_out"};
constexpr Names kK{"k", "k_weight", "k_out"};

kg::Reals normalised(const kg::Reals& x, const kg::Reals& weight, double eps) {
  const kg::Real factor = kg::suites::inverse_rms(x, eps);
  kg::Reals y(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) y[j] = kg::suites::product({x[j], weight[j], factor});
  return y;
}

void rotate(kg::Reals& head, const kg::Reals& cosines, const kg::Reals& sines, bool neox) {
  for (std::size_t j = 0; j < sines.size(); ++j) {
    kg::Real& x = head[neox ? j : 2 * j];
    kg::Real& y = head[neox ? j + sines.size() : 2 * j + 1];
    const kg::Real turned = x * cosines[j] - y * sines[j];
    y = y * cosines[j] + x * sines[j];
    x = turned;
  }
}

void describe(const kg::Case& c, kg::Problem& p) {
  const kg::DType dtype = c.dtype();
  const std::int64_t tokens = c.size("tokens");
  const std::int64_t heads = c.size("heads");
  const std::int64_t kv_heads = c.size("kv_heads");
  const std::int64_t dim = c.size("dim");
  const std::int64_t pairs = std::clamp<std::int64_t>(dim * c.size("rotary_pct") / 200, 1, dim / 2);
  const bool neox = c.text("style") == "neox";
  const bool norm = c.flag("norm");
  const double eps = p.scalar("eps", kg::suites::kEpsilon);
  const double limit = norm ? kg::suites::squares_limit(dim) : HUGE_VAL;
  p.integer("rotary", 2 * pairs);

  p.input("q", dtype, {tokens, heads, dim}).values(kg::kFiniteValues, limit);
  if (kv_heads > 0)
    p.input("k", dtype, {tokens, kv_heads, dim}).values(kg::kFiniteValues, limit).may_fuse("q");
  p.input("positions", kg::i32, {tokens}).integers(0, c.size("context") - 1);
  p.input("inv_freq", kg::f32, {pairs})
      .generated<float>([=](auto, std::int64_t first, std::span<float> out) {
        for (std::size_t j = 0; j < out.size(); ++j) out[j] = std::pow(kBase, -1.0 * (first + j) / pairs);
      })
      .within(0, 1);
  if (norm) p.input("q_weight", dtype, {dim}).normal(0.5, 1);
  if (norm && kv_heads > 0) p.input("k_weight", dtype, {dim}).normal(0.5, 1);
  p.output("q_out", dtype, {tokens, heads, dim}).may_alias("q");
  if (kv_heads > 0) p.output("k_out", dtype, {tokens, kv_heads, dim}).may_alias("k");
  p.flops(1.0 * tokens * (heads + kv_heads) * (6 * pairs + (norm ? 4 * dim : 0)));

  // An item is some of a token's heads, so that a case of few tokens still uses every core.
  const std::int64_t heads_per_item = std::max<std::int64_t>(kElementsPerItem / dim, 1);
  const std::int64_t items_per_token = (heads + kv_heads + heads_per_item - 1) / heads_per_item;
  p.reference(tokens * items_per_token, [=](kg::Check& io, std::int64_t item) {
    const std::int64_t token = item / items_per_token;
    const auto position = static_cast<float>(io.integer("positions", token));
    kg::Reals cosines;
    kg::Reals sines;
    for (const float frequency : io.bits<float>(io.all("inv_freq"))) {
      const float angle = position * frequency;
      cosines.push_back(kg::cos(angle));
      sines.push_back(kg::sin(angle));
    }
    const std::int64_t first = item % items_per_token * heads_per_item;
    for (std::int64_t h = first; h < std::min(first + heads_per_item, heads + kv_heads); ++h) {
      const Names& names = h < heads ? kQ : kK;
      const std::int64_t row = h < heads ? token * heads + h : token * kv_heads + h - heads;
      kg::Reals head = io.read(io.row(names.in, row));
      if (norm) head = normalised(head, io.read(io.all(names.weight)), eps);
      rotate(head, cosines, sines, neox);
      io.expect(io.row(names.out, row), head);
    }
  });
}

KG_SUITE("rope", "rotary position embedding of q and k", describe)
    .floats()
    .count("tokens", {.typical = 3})
    .count("heads", {.typical = 3})
    .width("dim", {.least = 2, .typical = 128, .also = "46|80|96|192"})
    .option("kv_heads", {0, 1, 2, 4, 8})
    .option("rotary_pct", {100, 50, 25})
    .option("style", {"neox", "gptj"})
    .flag("norm")
    .option("context", {262144, 2048})
    // Enough tokens, and heads in fours, for a kernel to give each thread several heads.
    .quick({"dtype=f32 tokens=33 heads=16 dim=64",
            "dtype=bf16 tokens=65 heads=12 dim=64 kv_heads=4 rotary_pct=50 norm=1"})
    .full({"dtype=bf16 tokens=520 heads=32 dim=128",
           "dtype=f16 tokens=700 heads=12 dim=256 kv_heads=4 rotary_pct=25",
           "dtype=bf16 tokens=700 heads=12 dim=256 kv_heads=4 rotary_pct=25 norm=1",
           "dtype=f32 tokens=700 heads=12 dim=96 kv_heads=4 rotary_pct=50 style=gptj alias=q_out:q"})
    .timed_on_gpu({"dtype=bf16 tokens=1 heads=16 dim=256 kv_heads=4 rotary_pct=25",
                   "dtype=bf16 tokens=128 heads=16 dim=256 kv_heads=4 rotary_pct=25",
                   "dtype=bf16 tokens=4096 heads=16 dim=256 kv_heads=4 rotary_pct=25",
                   "dtype=bf16 tokens=1 heads=24 dim=256 kv_heads=4 rotary_pct=25",
                   "dtype=bf16 tokens=128 heads=24 dim=256 kv_heads=4 rotary_pct=25",
                   "dtype=bf16 tokens=4096 heads=24 dim=256 kv_heads=4 rotary_pct=25",
                   "dtype=bf16 tokens=4096 heads=24 dim=256 kv_heads=4 rotary_pct=25 norm=1",
                   "dtype=bf16 tokens=16384 heads=32 dim=128"})
    .timed_on_cpu({"dtype=bf16 tokens=16 heads=16 dim=256 kv_heads=4 rotary_pct=25"});

}  // namespace rope_suite
