// One query's attention over its keys, for `attention` and `paged_attention`.
#pragma once

#include <kernelgate/suite.hpp>

namespace attend {

/// Lets kg_opposed reach scores below -100,000.
inline constexpr double kLimit = 128;

/// The keys, heads and options that both ops have.
inline kg::Suite& with_shared_keys(kg::Suite& suite) {
  return suite.count("kv_heads", {.least = 1, .most = 128, .typical = 2})
      .width("dim", {.least = 8, .most = 256, .multiple = 8, .typical = 16, .also = "96|192"})
      .option("group", {1, 4, 7, 8})
      .option("window", {0, 3, 100})
      .option("softcap", {0, 2})
      .flag("has_sinks")
      .flag("has_lse")
      .flag("marked")
      .convention("lse_base", {"e", "2"})
      .convention("lse_of_nothing", {"-inf", "inf"})
      .convention("no_key", {"zeros", "any"});
}

struct Rules {
  Rules(const kg::Case& c, kg::Problem& p)
      : dtype(c.dtype()),
        dim(c.size("dim")),
        kv_heads(c.size("kv_heads")),
        group(c.size("group")),
        heads(kv_heads * group),
        window(c.size("window")),
        scale(p.scalar("scale", 1 / std::sqrt(dim))),
        softcap(static_cast<double>(c.size("softcap"))),
        has_sinks(c.flag("has_sinks")),
        has_lse(c.flag("has_lse")),
        is_base_2(c.text("lse_base") == "2"),
        needs_key(c.text("no_key") == "any"),
        lse_of_nothing(c.text("lse_of_nothing") == "inf" ? HUGE_VAL : -HUGE_VAL) {}

  /// Of a rounding to the call's dtype.
  double relative_rounding() const { return kg::spacing(dtype, 1) / 2; }

  kg::DType dtype;
  std::int64_t dim, kv_heads, group, heads, window;
  double scale, softcap;
  bool has_sinks, has_lse, is_base_2;
  bool needs_key;  ///< Without one, the outputs are left open.
  double lse_of_nothing;
};

/// With `marked`, each row of values is 1 in one column and 0 in the others. An output is then the weight of
/// a few keys, so that the loss of one shows among thousands.
inline void fill_values(kg::TensorSpec& v, const kg::Case& c, kg::DType dtype) {
  const auto mark = [&]<class Bits>(Bits one) {
    v.generated<Bits>([one, dim = c.size("dim")](std::uint64_t key, std::int64_t first, std::span<Bits> out) {
       for (std::int64_t i = 0; i < std::ssize(out); ++i)
         out[i] = std::cmp_equal(kg::random_bits(key, (first + i) / dim) % dim, (first + i) % dim) ? one : 0;
     }).within(0, 1);
  };
  if (!c.flag("marked")) {
    v.values(kg::kFiniteValues, kLimit);
  } else if (dtype.bits == 8) {
    mark(static_cast<std::uint8_t>(kg::encode(dtype, 1)));
  } else {
    mark(static_cast<std::uint16_t>(kg::encode(dtype, 1)));
  }
}

inline kg::Real score_of(const Rules& rules, const kg::Real& product) {
  const kg::Real score = product * rules.scale;
  return rules.softcap > 0 ? kg::tanh(score / rules.softcap) * rules.softcap : score;
}

struct Attended {
  kg::Reals out;
  kg::Real lse;
};

/// `values_of(j)` gives the row of values that goes with `scores[j]`. With no sink, `sink` is -infinity.
template <class Values>
Attended attend(const Rules& rules, const kg::Reals& scores, double sink, Values values_of) {
  double top = sink;
  for (const kg::Real& score : scores) top = std::max(top, score.value);
  if (top == -HUGE_VAL) return {kg::Reals(rules.dim), rules.lse_of_nothing};

  // An online softmax scales its sums again whenever the maximum rises, and once for each split.
  const double rescalings = 2 + std::log2(static_cast<double>(scores.size() + 1));
  const double of_rescaling = rescalings * kg::kUlp * (4 + std::fabs(top));
  // A weight may be rounded to the dtype before the second product, even into its subnormals.
  const double least_rounding = kg::spacing(rules.dtype, 0) / 2;
  std::vector<kg::Sum> sums(rules.dim);
  kg::Sum weights;
  if (sink > -HUGE_VAL) weights.add(kg::exp(kg::Real(sink) - top));
  for (std::size_t j = 0; j < scores.size(); ++j) {
    kg::Real weight = kg::exp(scores[j] - top);
    weight.error += weight.value * of_rescaling;
    weights.add(weight);
    weight.error += weight.value * rules.relative_rounding() + std::min(weight.value, least_rounding);
    const kg::Reals values = values_of(static_cast<std::int64_t>(j));
    for (std::int64_t d = 0; d < rules.dim; ++d) sums[d].add(weight * values[d]);
  }
  // The total may be of the rounded weights too.
  kg::Real total = weights.total();
  total.error += total.value * rules.relative_rounding();

  Attended result{kg::Reals(rules.dim), kg::log(total) + top};
  if (rules.is_base_2) result.lse = result.lse / std::log(2.0);
  for (std::int64_t d = 0; d < rules.dim && !scores.empty(); ++d) {
    result.out[d] = sums[d].total() / total;
    result.out[d].error += 0x1p-126;  // Matrix cores may flush a subnormal.
  }
  return result;
}

inline double sink_of(const Rules& rules, const kg::Check& io, std::int64_t head) {
  return rules.has_sinks ? io.numbers(io.element("sinks", head))[0] : -HUGE_VAL;
}

/// `lse_index` counts only where the case has that output.
inline void expect_outputs(const Rules& rules, const kg::Check& io, std::int64_t row, std::int64_t lse_index,
                           const Attended& result, bool has_key) {
  const auto expect = [&](const kg::Range& range, const kg::Reals& wanted) {
    if (rules.needs_key && !has_key) return io.expect_anything(range);
    io.expect(range, wanted);
  };
  expect(io.row("out", row), result.out);
  if (rules.has_lse) expect(io.element("lse", lse_index), {result.lse});
}

}  // namespace attend
