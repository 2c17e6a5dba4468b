#include "cases/huge.hpp"

#include <algorithm>
#include <cmath>

#include "cases/pairwise.hpp"
#include "cases/pools.hpp"
#include "cases/shapes.hpp"

namespace kg::cases {
namespace {

constexpr std::int64_t kHugeElements = (std::int64_t{1} << 31) + (1 << 24);

/// Two-byte elements pass 2^31 in the least memory.
const Case& leanest(const std::vector<Case>& plain) {
  const auto two_bytes = [](const Case& c) { return size_of(describe(c).tensors.at(0).dtype) == 2; };
  const auto found = std::find_if(plain.rbegin(), plain.rend(), two_bytes);
  return found != plain.rend() ? *found : plain[0];
}

/// The case grown along each count that can go that far, or if none can, along each such width.
std::vector<Problem> grown_huge(const Case& c, std::int64_t elements = kHugeElements) {
  std::vector<Problem> problems;
  const auto grow = [&](const Case& from, std::int32_t kind) {
    for (const std::size_t k : keys_of_kind(*c.suite, kind)) {
      if (auto problem = grown(from, k, elements)) problems.push_back(std::move(*problem));
    }
  };
  grow(shaped(c, 64, 5120), KG_KEY_COUNT);
  // Under a single outer row, the offset of an inner count must pass 2^31 by itself.
  const std::vector<std::size_t> counts = keys_of_kind(*c.suite, KG_KEY_COUNT);
  for (std::size_t i = 1; i < counts.size(); ++i) {
    if (auto problem = grown(shaped(c, 1, 5120), counts[i], elements))
      problems.push_back(std::move(*problem));
  }
  if (problems.empty()) grow(shaped(c, 4096, 5120), KG_KEY_WIDTH);
  return problems;
}

/// One result from so many terms has a bound that admits anything, unless they add up exactly.
Case with_telling_values(const Problem& problem) {
  Case c = problem.source;
  if (problem.work.items == 1 && std::ranges::count(problem.value_sets(), KG_VALUES_EXACT) > 0)
    c.values = KG_VALUES_EXACT;
  return c;
}

/// Whether the device can make nearly all the data, and the host need read little of it.
bool is_quick_to_check(const Problem& problem) {
  return problem.work.items > 1000 && std::ranges::none_of(problem.tensors, [](const Tensor& tensor) {
           return tensor.is_read() && tensor.fill.kind == KG_FILL_SUITE && tensor.count() > 1 << 26;
         });
}

/// Short rows that lie far apart overflow an offset with little work.
std::optional<Case> spread_out(const Case& base, std::int64_t span) {
  constexpr std::int64_t kRows = 65'600;
  const auto problem = fitted(shaped(base, kRows, 64), HUGE_VAL);
  if (!problem || keys_of_kind(*base.suite, KG_KEY_COUNT).empty()) return std::nullopt;
  Case c = problem->source;
  for (const Tensor& tensor : problem->tensors) {
    const std::int64_t rows =
        tensor.can_pad() && tensor.count() > 0 ? tensor.count() / tensor.shape.back() : 0;
    if (rows >= kRows) c.layout.pad[tensor.name] = round_up(span / rows, 64);
  }
  const auto spread = c.layout.pad.empty() ? std::nullopt : try_describe(c);
  return spread ? std::optional(spread->source) : std::nullopt;
}

/// The tensors that `spread` pads, with so few rows that the simulator and the emulator can afford them.
std::optional<Case> spread_thinly(const Case& base, const Case& spread, std::int64_t span) {
  constexpr std::int64_t kRows = 9;
  constexpr std::int64_t kStep = 64;
  const auto dense = fitted(shaped(with_all_sizes(base, 1), kRows, 64), HUGE_VAL);
  if (!dense) return std::nullopt;
  Case c = dense->source;
  for (const auto& [name, pad] : spread.layout.pad) c.layout.pad[name] = kStep;
  const auto padded = try_describe(c);
  if (!padded) return std::nullopt;
  c.layout.pad.clear();
  // Every dimension but the last is padded, so one step shows how a tensor's span grows.
  for (const Tensor& tensor : dense->tensors) {
    const std::int64_t growth = (padded->find(tensor.name)->span() - tensor.span()) / kStep;
    if (growth > 0) c.layout.pad[tensor.name] = round_up(span / growth, kStep);
  }
  const auto thin = c.layout.pad.empty() ? std::nullopt : try_describe(c);
  return thin ? std::optional(thin->source) : std::nullopt;
}

/// Each size alone past 65,535 blocks of 256, which a grid's y and z cannot hold.
void add_each_long(const Case& base, std::vector<Case>& cases) {
  constexpr std::int64_t kLong = (1 << 24) + 3;
  const std::vector<std::size_t> keys = size_keys(*base.suite);
  if (keys.size() == 1) return;  // It has been grown further.
  for (const std::size_t k : keys) {
    const auto problem = fitted(with_size(with_all_sizes(base, 1), k, kLong), HUGE_VAL, k);
    if (problem && problem->source.keys[k] >= kLong && problem->cost() < kHugeElements)
      cases.push_back(with_telling_values(*problem));
  }
}

/// A few rows out of a pool that passes 2^32 elements.
void add_each_pool(const Case& base, std::vector<Case>& cases) {
  for (const std::size_t k : size_keys(*base.suite)) {
    const auto problem = grown(shaped(base, 9, 512), k, 2 * kHugeElements);
    if (problem && is_small_but_for_pools(*problem)) cases.push_back(problem->source);
  }
}

}  // namespace

std::vector<Case> huge_cases(const std::vector<Case>& plain, const std::vector<Case>& variants) {
  const std::vector<Problem> first = grown_huge(leanest(plain));
  std::vector<Case> cases;
  std::ranges::transform(first, std::back_inserter(cases), with_telling_values);
  // The second is for an offset that is unsigned.
  for (const std::int64_t span : {kHugeElements, 2 * kHugeElements}) {
    const auto spread = spread_out(leanest(plain), span);
    if (!spread) continue;
    cases.push_back(*spread);
    if (const auto thin = spread_thinly(leanest(plain), *spread, span)) cases.push_back(*thin);
  }
  add_each_long(leanest(plain), cases);
  add_each_pool(leanest(plain), cases);
  if (first.empty() || !is_quick_to_check(first[0])) return cases;
  // Each dtype and option may have a kernel of its own.
  for (const Case& variant : cover(variants, Pairs::kOptions)) {
    const std::vector<Problem> more = grown_huge(variant);
    if (!more.empty() && is_quick_to_check(more[0])) cases.push_back(more[0].source);
  }
  return cases;
}

std::vector<Case> cases_past_most_gpus(const std::vector<Case>& plain) {
  // A fifth lies past 2^32, so that any sample of the blocks has some that work there.
  constexpr std::int64_t kPastUnsigned = std::int64_t{5} << 30;
  constexpr std::int64_t kMostBytesOfCard = std::int64_t{80} << 30;
  const Case& base = leanest(plain);
  std::vector<Case> cases;
  std::ranges::transform(grown_huge(base, kPastUnsigned), std::back_inserter(cases), with_telling_values);
  if (size_keys(*base.suite).size() == 1) return cases;
  for (const std::size_t k : keys_of_kind(*base.suite, KG_KEY_COUNT)) {
    const auto problem = fitted(with_size(with_all_sizes(base, 1), k, kHugeElements), HUGE_VAL, k);
    // Where even its least width is large, no card could hold so many rows.
    if (problem && problem->source.keys[k] >= kHugeElements && problem->footprint() <= kMostBytesOfCard)
      cases.push_back(with_telling_values(*problem));
  }
  return cases;
}

}  // namespace kg::cases
