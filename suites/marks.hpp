// Which elements `select` keeps, and which start a run of equal keys.
//
// Where such an op writes depends on every mark before. To let a reference check any part alone, marks come
// in stretches that each hold a known number: a stretch's second half is the opposite of its first.
#pragma once

#include <kernelgate/suite.hpp>

namespace marks {

enum class Pattern { kMixed, kNone, kAll };

/// Longer than any tile and a multiple of none.
inline constexpr std::int64_t kHalf = 20011;
inline constexpr std::int64_t kStretch = 2 * kHalf;

inline std::int64_t stretches(std::int64_t n) {
  return std::max<std::int64_t>((n + kStretch - 1) / kStretch, 1);
}

/// The marks in one whole stretch.
inline std::int64_t per_stretch(Pattern pattern) {
  return pattern == Pattern::kMixed ? kHalf : pattern == Pattern::kAll ? kStretch : 0;
}

/// With `leading`, a mixed stretch begins with a mark, so that no run crosses into it.
inline bool marked(Pattern pattern, bool leading, std::uint64_t key, std::int64_t i) {
  if (pattern != Pattern::kMixed) return pattern == Pattern::kAll;
  // Out of 64: even, none, sparse, even, dense.
  constexpr std::uint64_t kDensities[] = {32, 0, 1, 32, 56};
  const std::int64_t stretch = i / kStretch;
  const bool second_half = i % kStretch >= kHalf;
  const std::int64_t source = second_half ? i - kHalf : i;
  const bool first =
      kg::random_bits(key, source) % 64 < kDensities[stretch % 5] || (leading && source % kStretch == 0);
  return first != second_half;
}

/// Keys whose runs start at the marks. A key comes back in later runs, and a 64-bit key differs from its
/// neighbour in one half only.
template <class Key>
void make_runs(Pattern pattern, std::uint64_t key, std::int64_t first, std::span<Key> out) {
  const auto word = [=](std::uint64_t turn) {
    return (kg::random_bits(~key, turn) & 0xC00000FE) | (turn & 1);
  };
  std::int64_t run = first / kStretch * per_stretch(pattern);
  for (std::int64_t i = first / kStretch * kStretch; i < first + std::ssize(out); ++i) {
    run += marked(pattern, true, key, i) ? 1 : 0;
    if (i < first) continue;
    out[i - first] =
        static_cast<Key>(sizeof(Key) == 4 ? word(run) : word(run / 2) << 32 | word((run + 1) / 2));
  }
}

inline Pattern run_pattern(const kg::Case& c) {
  return c.text("runs") == "mixed" ? Pattern::kMixed
         : c.text("runs") == "one" ? Pattern::kNone
                                   : Pattern::kAll;
}

/// Declares `keys`, `unique` and `count`, and their reference. `expect_runs(io, first, starts, place)` adds
/// what else the op gives for some runs: run r spans `starts[r]` to `starts[r + 1]` from element `first`, and
/// belongs at `place + r` of the output `totals`.
template <class Key, class ExpectRuns>
void describe_runs(const kg::Case& c, kg::Problem& p, const char* totals, kg::DType totals_dtype,
                   ExpectRuns expect_runs) {
  const std::int64_t n = c.size("n");
  const Pattern pattern = run_pattern(c);
  p.input("keys", c.dtype(), {n})
      .generated<Key>([=](std::uint64_t key, std::int64_t first, std::span<Key> out) {
        make_runs(pattern, key, first, out);
      });
  p.output("unique", c.dtype(), {n});
  p.output(totals, totals_dtype, {n});
  p.output("count", kg::i32, {1});

  const std::int64_t items = pattern == Pattern::kNone ? 1 : stretches(n);
  p.reference(items, [=](kg::Check& io, std::int64_t item) {
    const bool last = item == items - 1;
    const std::int64_t first = item * kStretch;
    const std::vector<Key> keys = io.bits<Key>({"keys", first, last ? n - first : kStretch});
    std::vector<Key> unique;
    std::vector<std::int64_t> starts;
    for (std::int64_t i = 0; i < std::ssize(keys); ++i) {
      if (i > 0 && keys[i] == keys[i - 1]) continue;
      unique.push_back(keys[i]);
      starts.push_back(i);
    }
    starts.push_back(std::ssize(keys));

    const std::int64_t place = item * per_stretch(pattern);
    const std::int64_t end = place + std::ssize(unique);
    io.expect_bits({"unique", place, end - place}, unique);
    expect_runs(io, first, starts, place);
    if (!last) return;
    io.expect_bits(io.all("count"), std::vector{static_cast<std::int32_t>(end)});
    io.expect_anything({"unique", end, n - end});
    io.expect_anything({totals, end, n - end});
  });
}

/// The share of the elements that is marked, for counting the bytes written.
inline double share(Pattern pattern) { return static_cast<double>(per_stretch(pattern)) / kStretch; }

}  // namespace marks
