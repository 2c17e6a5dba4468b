// Attention over a batch of sequences that lie end to end, as in FlashAttention's varlen functions.
#include "attend.hpp"
#include "cuts.hpp"

namespace attention_suite {

void fill_offsets(kg::TensorSpec& offsets, std::int64_t batch, std::int64_t length, bool is_ragged,
                  int stream) {
  offsets.generated<std::int32_t>([=](std::uint64_t key, std::int64_t first, std::span<std::int32_t> out) {
    for (std::int64_t i = first; i < first + std::ssize(out); ++i)
      out[i - first] =
          static_cast<std::int32_t>(is_ragged ? cuts::offset_of(key + stream, i, batch, length) : i * length);
  });
}

std::int64_t sequence_of(const kg::Check& io, std::int64_t token, std::int64_t queries) {
  std::int64_t sequence = token / queries / cuts::kGroup * cuts::kGroup;
  while (io.integer("q_offsets", sequence + 1) <= token) ++sequence;
  return sequence;
}

/// A model's keys and values are all finite, masked or not. So each item reads its share of them, which keeps
/// NaN out of those that no query sees.
void read_share(const kg::Check& io, std::int64_t item, std::int64_t items, std::int64_t elements) {
  const std::int64_t share = (elements + items - 1) / items;
  const std::int64_t first = std::min(item * share, elements);
  for (const char* name : {"k", "v"}) io.bits({name, first, std::min(share, elements - first)});
}

void describe(const kg::Case& c, kg::Problem& p) {
  const attend::Rules rules(c, p);
  const std::int64_t batch = c.size("batch"), queries = c.size("queries"), keys = c.size("keys");
  const std::int64_t tokens = batch * queries, items = tokens * rules.heads;
  const bool is_causal = c.flag("causal"), is_ragged = c.flag("ragged");
  const bool ends_align = c.text("causal_corner") == "bottom_right";
  const bool has_same_lengths = c.flag("same_lengths");
  if (has_same_lengths && queries != keys)
    throw kg::Unsupported("same_lengths needs as many queries as keys");
  if (batch * std::max(queries, keys) > INT32_MAX) throw kg::Unsupported("the offsets are int32");
  const std::int64_t stretch = is_ragged ? std::min(batch, cuts::kGroup) : 1;
  p.integer("max_queries", stretch * queries);
  p.integer("max_keys", stretch * keys);

  const kg::Problem::Shape of_keys = {batch * keys, rules.kv_heads, rules.dim};
  p.input("q", rules.dtype, {tokens, rules.heads, rules.dim})
      .values(kg::kFiniteValues, attend::kLimit)
      .aligned(16);
  p.input("k", rules.dtype, of_keys).values(kg::kFiniteValues, attend::kLimit).aligned(16);
  attend::fill_values(p.input("v", rules.dtype, of_keys).aligned(16).may_fuse("k"), c, rules.dtype);
  fill_offsets(p.input("q_offsets", kg::i32, {batch + 1}), batch, queries, is_ragged, 0);
  fill_offsets(p.input("k_offsets", kg::i32, {batch + 1}), batch, keys, is_ragged, has_same_lengths ? 0 : 1);
  if (rules.has_sinks) p.input("sinks", kg::f32, {rules.heads}).normal(2);
  p.output("out", rules.dtype, {tokens, rules.heads, rules.dim}).aligned(16);
  if (rules.has_lse) p.output("lse", kg::f32, {rules.heads, tokens}).dense();

  // Low for a ragged batch, whose lengths are not known here.
  const std::int64_t seen = rules.window > 0 ? std::min(keys, rules.window) : keys;
  const double share = is_ragged         ? 0.25
                       : !is_causal      ? 1
                       : queries <= keys ? 1 - 0.5 * queries / std::max<double>(keys, 1)
                                         : 0.5 * keys / queries;
  p.flops(4 * share * items * seen * rules.dim, KG_PEAK_MATRIX);
  p.bytes(2.0 * rules.dim * (2 * items + 2 * batch * seen * rules.kv_heads));

  p.reference(items, [=](kg::Check& io, std::int64_t item) {
    const std::int64_t token = item / rules.heads, head = item % rules.heads;
    const std::int64_t sequence = sequence_of(io, token, queries);
    const std::int64_t begin = io.integer("k_offsets", sequence), end = io.integer("k_offsets", sequence + 1);
    // The key that lies beside this query.
    const std::int64_t own = ends_align ? end - (io.integer("q_offsets", sequence + 1) - token)
                                        : begin + (token - io.integer("q_offsets", sequence));
    const std::int64_t first = rules.window > 0 ? std::max(begin, own - rules.window) : begin;
    const std::int64_t past = is_causal          ? std::min(end, own + 1)
                              : rules.window > 0 ? std::min(end, own + 1 + rules.window)
                                                 : end;
    const auto row_of = [&](const char* name, std::int64_t j) {
      return io.read(io.row(name, (first + j) * rules.kv_heads + head / rules.group));
    };

    const kg::Reals q = io.read(io.row("q", item));
    kg::Reals scores;
    for (std::int64_t j = 0; j < past - first; ++j)
      scores.push_back(attend::score_of(rules, kg::dot(q, row_of("k", j))));
    const attend::Attended result = attend::attend(rules, scores, attend::sink_of(rules, io, head),
                                                   [&](std::int64_t j) { return row_of("v", j); });
    attend::expect_outputs(rules, io, item, head * tokens + token, result, !scores.empty());
    read_share(io, item, items, batch * keys * rules.kv_heads * rules.dim);
  });
}

[[maybe_unused]] const kg::Suite& suite =
    attend::with_shared_keys(kg::Suite::add("attention", "softmax(q k^T) v, over a ragged batch", describe)
                                 .dtypes({"bf16", "f16"})
                                 .count("queries", {.typical = 5})
                                 .width("keys", {.typical = 9})
                                 .count("batch", {.least = 1, .most = 1024, .typical = 2}))
        .flag("causal")
        .flag("ragged")
        .flag("same_lengths")
        .convention("causal_corner", {"bottom_right", "top_left"})
        // Several tiles each way, at the head sizes of real models.
        .quick({"dtype=bf16 queries=131 keys=131 batch=1 kv_heads=1 dim=64 causal=1 has_lse=1",
                "dtype=f16 queries=33 keys=259 batch=1 kv_heads=1 dim=128 window=100 causal=1 marked=1",
                "dtype=bf16 queries=9 keys=67 batch=3 kv_heads=1 dim=256 ragged=1 has_sinks=1",
                "dtype=f16 queries=21 keys=21 batch=5 kv_heads=1 dim=64 causal=1 ragged=1 same_lengths=1",
                "dtype=f16 queries=3 keys=2051 batch=1 kv_heads=1 dim=64 marked=1",
                // Only with so long a head do the scores fall below -100,000.
                "dtype=f16 queries=3 keys=19 batch=1 kv_heads=1 dim=64 kg_opposed=k",
                "dtype=bf16 queries=3 keys=19 batch=1 kv_heads=1 dim=128 causal=1 kg_opposed=k"})
        .full({"dtype=bf16 queries=515 keys=515 batch=2 kv_heads=2 dim=128 group=4 causal=1 has_lse=1",
               "dtype=f16 queries=300 keys=700 batch=9 kv_heads=1 dim=64 causal=1 ragged=1 marked=1",
               "dtype=bf16 queries=700 keys=300 batch=1 kv_heads=1 dim=256 causal=1 softcap=2 has_lse=1",
               "dtype=f16 queries=390 keys=390 batch=3 kv_heads=1 dim=128 window=100 ragged=1 has_sinks=1",
               "dtype=f16 queries=65 keys=16411 batch=1 kv_heads=1 dim=128 marked=1"})
        .timed_on_gpu({"dtype=bf16 queries=4096 keys=4096 batch=1 kv_heads=8 dim=128 group=4 causal=1",
                       "dtype=bf16 queries=16384 keys=16384 batch=1 kv_heads=2 dim=128 group=4 causal=1"})
        .timed_on_cpu({"dtype=bf16 queries=64 keys=64 batch=1 kv_heads=2 dim=64 causal=1"});

}  // namespace attention_suite
