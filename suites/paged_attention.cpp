// One query for each sequence, against keys and values in the pages of a cache.
#include "attend.hpp"

namespace paged_attention_suite {

/// Empty sequences, full ones, and ones that end at the end of a page or just after it, are all common.
std::int64_t length_of(std::uint64_t bits, std::int64_t keys, std::int64_t page) {
  const auto any = static_cast<std::int64_t>((bits >> 8) % (keys + 1));
  const std::int64_t choices[] = {0,   keys, any / page * page, std::min(any / page * page + 1, keys),
                                  any, any};
  return choices[bits % std::size(choices)];
}

/// A kernel may turn an fp8 cache into the call's dtype before it uses it.
kg::Reals scaled(kg::Reals row, double scale, kg::DType dtype) {
  for (kg::Real& element : row) {
    const double exact = element.value * scale;
    element = {exact, std::fabs(kg::round_to(dtype, exact) - exact) + 2 * kg::kUlp * std::fabs(exact),
               std::fabs(exact)};
  }
  return row;
}

void describe(const kg::Case& c, kg::Problem& p) {
  const attend::Rules rules(c, p);
  const std::int64_t sequences = c.size("sequences"), keys = c.size("keys"), page = c.size("page_size");
  const std::int64_t own_pages = (keys + page - 1) / page, pages = sequences * own_pages + c.size("spare");
  const bool is_fp8 = c.text("cache") != "same", heads_first = c.text("layout") == "hnd",
             is_filled = c.flag("filled");
  const kg::DType cached = is_fp8 ? c.dtype("cache") : rules.dtype;
  const double k_scale = p.scalar("k_scale", is_fp8 ? 0.37 : 1),
               v_scale = p.scalar("v_scale", is_fp8 ? 1.9 : 1);
  if (std::max(pages, keys) > INT32_MAX) throw kg::Unsupported("the page table and the lengths are int32");

  const kg::Problem::Shape of_cache = {pages, heads_first ? rules.kv_heads : page,
                                       heads_first ? page : rules.kv_heads, rules.dim};
  const std::uint32_t pack = 8 * kg::size_of(cached);
  p.input("q", rules.dtype, {sequences, rules.heads, rules.dim})
      .values(kg::kFiniteValues, attend::kLimit)
      .aligned(16);
  p.input("k_cache", cached, of_cache).values(kg::kFiniteValues, attend::kLimit).aligned(pack);
  attend::fill_values(p.input("v_cache", cached, of_cache).aligned(pack), c, cached);
  p.input("page_table", kg::i32, {sequences, own_pages}).distinct(0, pages - 1);
  p.input("lengths", kg::i32, {sequences})
      .generated<std::int32_t>([=](std::uint64_t key, std::int64_t first, std::span<std::int32_t> out) {
        for (std::int64_t i = first; i < first + std::ssize(out); ++i) {
          const bool is_full = is_filled || i + 1 == sequences;
          out[i - first] =
              static_cast<std::int32_t>(is_full ? keys : length_of(kg::random_bits(key, i), keys, page));
        }
      });
  if (rules.has_sinks) p.input("sinks", kg::f32, {rules.heads}).normal(2);
  p.output("out", rules.dtype, {sequences, rules.heads, rules.dim}).aligned(16);
  if (rules.has_lse) p.output("lse", kg::f32, {rules.heads, sequences}).dense();
  const double seen =
      (is_filled ? 1.0 : 0.25) * sequences * (rules.window > 0 ? std::min(keys, rules.window) : keys);
  p.flops(4 * seen * rules.heads * rules.dim, KG_PEAK_MATRIX);
  p.bytes(rules.dim * (2 * seen * rules.kv_heads * kg::size_of(cached) + 4.0 * sequences * rules.heads));

  p.reference(sequences * rules.heads, [=](kg::Check& io, std::int64_t item) {
    const std::int64_t sequence = item / rules.heads, head = item % rules.heads, kv_head = head / rules.group;
    const std::int64_t length = io.integer("lengths", sequence);
    const std::int64_t first = rules.window > 0 ? std::max<std::int64_t>(length - 1 - rules.window, 0) : 0;
    const auto row_of = [&](const char* name, std::int64_t j, double scale) {
      const std::int64_t number = io.integer("page_table", sequence * own_pages + j / page);
      const kg::Reals row =
          io.read(io.row(name, heads_first ? (number * rules.kv_heads + kv_head) * page + j % page
                                           : (number * page + j % page) * rules.kv_heads + kv_head));
      return is_fp8 ? scaled(row, scale, rules.dtype) : row;
    };
    // Keys that have left the window were once real, so they hold no NaN.
    for (std::int64_t j = 0; j < first; ++j) {
      for (const char* name : {"k_cache", "v_cache"}) row_of(name, j, 1);
    }

    const kg::Reals q = io.read(io.row("q", item));
    kg::Reals scores;
    for (std::int64_t j = first; j < length; ++j)
      scores.push_back(attend::score_of(rules, kg::dot(q, row_of("k_cache", j, k_scale))));
    const attend::Attended result =
        attend::attend(rules, scores, attend::sink_of(rules, io, head),
                       [&](std::int64_t j) { return row_of("v_cache", first + j, v_scale); });
    attend::expect_outputs(rules, io, item, head * sequences + sequence, result, !scores.empty());
  });
}

[[maybe_unused]] const kg::Suite& suite =
    attend::with_shared_keys(
        kg::Suite::add("paged_attention", "one query's attention over a paged cache", describe)
            .dtypes({"bf16", "f16"})
            .count("sequences", {.most = 16384, .typical = 3})
            .width("keys", {.least = 1, .typical = 21})
            .count("page_size", {.least = 1, .most = 4096, .typical = 5, .also = "16|256"})
            .count("spare", {.typical = 1}))
        .option("cache", {"same", "e4m3fn", "e4m3fnuz", "e5m2"})
        .option("layout", {"nhd", "hnd"})
        .flag("filled")
        .quick({"dtype=bf16 sequences=24 keys=35 page_size=16 kv_heads=1 dim=64 has_lse=1",
                "dtype=f16 sequences=2 keys=2051 page_size=16 kv_heads=1 dim=64 marked=1",
                "dtype=f16 sequences=3 keys=19 page_size=16 kv_heads=1 dim=64 kg_opposed=k_cache",
                "dtype=bf16 sequences=3 keys=19 page_size=16 kv_heads=1 dim=128 kg_opposed=k_cache",
                ("dtype=bf16 sequences=3 keys=600 page_size=64 kv_heads=1 dim=128 window=100 has_sinks=1 "
                 "has_lse=1 cache=e4m3fn")})
        .full({"dtype=bf16 sequences=67 keys=1100 page_size=16 kv_heads=2 dim=128 group=4",
               "dtype=f16 sequences=3 keys=16411 page_size=256 kv_heads=1 dim=128 group=8 marked=1"})
        .timed_on_gpu({"dtype=bf16 sequences=64 keys=4608 page_size=16 kv_heads=8 dim=128 group=4 filled=1",
                       "dtype=bf16 sequences=128 keys=4608 page_size=16 kv_heads=8 dim=128 group=4 "
                       "cache=e4m3fn filled=1",
                       "dtype=bf16 sequences=1 keys=32768 page_size=16 kv_heads=8 dim=128 group=4 filled=1"})
        .timed_on_cpu({"dtype=bf16 sequences=4 keys=256 page_size=16 kv_heads=2 dim=64 filled=1"});

}  // namespace paged_attention_suite
