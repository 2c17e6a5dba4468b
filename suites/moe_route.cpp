// Each token's k best experts by the softmax or the sigmoid of its logits, with their weights.
#include <kernelgate/suite.hpp>

namespace moe_route_suite {

constexpr double kLimit = 65504;

struct Scores {
  std::vector<double> logits, bias;
  kg::Reals weights, ranks;  ///< A rank is the weight plus the bias.
};

Scores scores_of(const kg::Check& io, std::int64_t token, bool is_softmax, bool has_bias) {
  Scores all{io.numbers(io.row("logits", token))};
  all.bias = has_bias ? io.numbers(io.all("bias")) : std::vector<double>(all.logits.size());
  const double top = std::ranges::max(all.logits);
  for (const double logit : all.logits)
    all.weights.push_back(is_softmax ? kg::exp(kg::Real(logit) - top) : kg::sigmoid(logit));
  const kg::Real total = kg::sum(all.weights);
  for (std::size_t e = 0; e < all.logits.size(); ++e) {
    if (is_softmax) all.weights[e] = all.weights[e] / total;
    all.ranks.push_back(has_bias ? all.weights[e] + all.bias[e] : all.weights[e]);
  }
  return all;
}

/// Whether expert `a` must be taken before `b`, whatever the kernel's roundings.
bool must_precede(const Scores& all, std::size_t a, std::size_t b, bool lowest_wins) {
  if (all.logits[a] == all.logits[b] && all.bias[a] == all.bias[b]) return lowest_wins && a < b;
  return all.ranks[a].value - all.ranks[a].error > all.ranks[b].value + all.ranks[b].error;
}

/// What is wrong with these experts, or nothing. `is_defined` says whether the logits can be ranked.
std::string fault_in(const std::vector<double>& ids, const Scores& all, bool is_defined, bool lowest_wins,
                     bool is_sorted) {
  std::vector<std::size_t> place(all.logits.size(), SIZE_MAX);
  for (std::size_t r = 0; r < ids.size(); ++r) {
    const std::string name = "expert " + std::to_string(static_cast<std::int64_t>(ids[r]));
    if (ids[r] < 0 || ids[r] >= static_cast<double>(place.size())) return name + " does not exist";
    if (std::exchange(place[static_cast<std::size_t>(ids[r])], r) != SIZE_MAX)
      return name + " is taken twice";
  }
  for (std::size_t r = 0; r < ids.size() && is_defined; ++r) {
    const auto taken = static_cast<std::size_t>(ids[r]);
    for (std::size_t e = 0; e < place.size(); ++e) {
      if ((is_sorted ? place[e] > r : place[e] == SIZE_MAX) && must_precede(all, e, taken, lowest_wins))
        return "expert " + std::to_string(taken) + " is taken before the better expert " + std::to_string(e);
    }
  }
  return "";
}

/// Every third token is padding, and holds only NaN.
template <class Bits>
void fill_with_padding(kg::TensorSpec& logits, kg::DType dtype, std::int64_t experts) {
  logits.generated<Bits>([=](std::uint64_t key, std::int64_t first, std::span<Bits> out) {
    for (std::int64_t i = first; i < first + std::ssize(out); ++i) {
      const double logit =
          i / experts % 3 == 1 ? std::nan("") : 8 * kg::random_fraction(kg::random_bits(key, i)) - 4;
      out[i - first] = static_cast<Bits>(kg::encode(dtype, logit));
    }
  });
}

void describe(const kg::Case& c, kg::Problem& p) {
  const std::int64_t tokens = c.size("tokens"), experts = c.size("experts");
  const std::int64_t k = p.integer("k", std::min(c.size("top_k"), experts));
  const bool is_softmax = c.text("scoring") == "softmax", has_bias = c.flag("has_bias"),
             renormalizes = c.flag("renormalize");
  const bool lowest_wins = c.text("ties") == "lowest", is_sorted = c.text("order") == "descending";
  if (experts > INT32_MAX) throw kg::Unsupported("the ids are int32");

  kg::TensorSpec& logits = p.input("logits", c.dtype(), {tokens, experts});
  if (c.flag("padding")) {
    (c.dtype() == kg::f32 ? fill_with_padding<std::uint32_t>
                          : fill_with_padding<std::uint16_t>)(logits, c.dtype(), experts);
  } else {
    logits.normal(2).values(kg::kFiniteValues | KG_VALUES_SPECIAL | KG_VALUES_MASKED, kLimit);
  }
  if (has_bias) p.input("bias", kg::f32, {experts}).normal(0.1).values(KG_VALUES_TIES).exact();
  p.output("ids", kg::i32, {tokens, k});
  p.output("weights", kg::f32, {tokens, k});
  p.flops(1.0 * tokens * experts * (k + 4));

  p.reference(tokens, [=](kg::Check& io, std::int64_t token) {
    const Scores all = scores_of(io, token, is_softmax, has_bias);
    // A padding token may hold anything. Its experts are still used as indices.
    const bool is_defined = std::ranges::all_of(all.logits, [](double logit) { return logit < HUGE_VAL; }) &&
                            std::ranges::max(all.logits) > -HUGE_VAL;
    const std::vector<double> ids = io.result(io.row("ids", token));
    const std::string fault = fault_in(ids, all, is_defined, lowest_wins, is_sorted);
    io.judge(io.row("ids", token), fault.empty(), fault);
    kg::Reals weights(k);
    for (std::int64_t r = 0; r < k && fault.empty(); ++r)
      weights[r] = all.weights[static_cast<std::size_t>(ids[r])];
    const kg::Real total = kg::sum(weights);
    // Libraries add various small numbers to a total that may be zero.
    if (!fault.empty() || !is_defined || (renormalizes && total.value < 1e-12))
      return io.expect_anything(io.row("weights", token));
    for (kg::Real& weight : weights) weight = renormalizes ? weight / total : weight;
    io.expect(io.row("weights", token), weights);
  });
}

KG_SUITE("moe_route", "each token's best experts, and their weights", describe)
    .floats()
    .count("tokens")
    .width("experts", {.least = 1, .typical = 24, .also = "160|384"})
    .option("top_k", {2, 1, 8})
    .option("scoring", {"softmax", "sigmoid"})
    .flag("renormalize")
    .flag("has_bias")
    .flag("padding")
    .convention("ties", {"lowest", "any"})
    .convention("order", {"descending", "any"})
    .timed_on_gpu({"dtype=f32 tokens=16 experts=128 top_k=8 renormalize=1",
                   "dtype=f32 tokens=16384 experts=128 top_k=8 renormalize=1",
                   "dtype=bf16 tokens=16384 experts=256 top_k=8 scoring=sigmoid renormalize=1 has_bias=1"})
    .timed_on_cpu({"dtype=f32 tokens=128 experts=128 top_k=8"});

}  // namespace moe_route_suite
