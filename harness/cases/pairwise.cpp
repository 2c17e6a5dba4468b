#include "cases/pairwise.hpp"

#include <algorithm>
#include <kernelgate/generator.hpp>
#include <queue>
#include <unordered_set>

#include "support/hash.hpp"

namespace kg::cases {
namespace {

using Features = std::vector<std::uint64_t>;

Features layout_features(const Layout& layout) {
  Features features;
  for (const auto& [tensor, elements] : layout.pad) features.push_back(hash(tensor, 1 + elements % 2));
  for (const auto& [tensor, elements] : layout.offset) features.push_back(hash(tensor, 3));
  for (const auto& [output, input] : layout.alias) features.push_back(hash(output, hash(input, 4)));
  for (const auto& [later, earlier] : layout.fused) features.push_back(hash(later, 5));
  for (const auto& [tensor, view] : layout.view) features.push_back(hash(tensor, 6 + static_cast<int>(view)));
  return features;
}

Features key_features(const Case& c) {
  Features features;
  for (const std::size_t k : option_keys(*c.suite)) features.push_back(random_bits(k, c.keys[k]));
  return features;
}

/// What a case covers.
Features pairs_of(const Case& c, Pairs pairs) {
  if (pairs == Pairs::kSingles) return layout_features(c.layout);
  Features keys = key_features(c);
  if (pairs == Pairs::kOptions) return keys;
  Features others = pairs == Pairs::kAll ? layout_features(c.layout) : Features{};
  if (others.empty()) others.push_back(c.values);
  Features all = others;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    for (const std::uint64_t other : others) all.push_back(random_bits(keys[i], other));
    for (std::size_t j = 0; j < i && pairs == Pairs::kAll; ++j) all.push_back(random_bits(keys[i], keys[j]));
  }
  return all;
}

}  // namespace

std::vector<Case> option_combinations(const Case& base, std::size_t most) {
  const std::vector<std::size_t> options = option_keys(*base.suite);
  std::uint64_t total = 1;
  for (const std::size_t k : options)
    total = std::min<std::uint64_t>(total * base.suite->keys[k].options.size(), 1ULL << 40);
  std::vector<Case> all;
  for (std::uint64_t i = 0; i < std::min<std::uint64_t>(total, most); ++i) {
    std::uint64_t digits = total <= most || i == 0 ? i : permuted(1, i, total);
    Case& c = all.emplace_back(base);
    for (const std::size_t k : options) {
      const std::size_t choices = base.suite->keys[k].options.size();
      c.keys[k] = static_cast<std::int64_t>(digits % choices);
      digits /= choices;
    }
  }
  return all;
}

std::vector<Case> cover(const std::vector<Case>& pool, Pairs pairs) {
  // Greedy, and lazy: a case's gain only falls, so one that still leads after a recount is the best.
  struct Entry {
    std::size_t gain;
    std::uint64_t tie;  // Scatters equal choices over the dtypes and options.
    std::size_t index;
    auto operator<=>(const Entry&) const = default;
  };
  std::vector<Features> features;
  std::priority_queue<Entry> queue;
  for (const Case& c : pool) {
    const std::size_t index = features.size();
    queue.push({features.emplace_back(pairs_of(c, pairs)).size(), random_bits(0, index), index});
  }
  std::unordered_set<std::uint64_t> covered;
  std::vector<Case> chosen;
  while (!queue.empty()) {
    Entry top = queue.top();
    queue.pop();
    Features& own = features[top.index];
    std::erase_if(own, [&](std::uint64_t pair) { return covered.contains(pair); });
    if (own.empty()) continue;
    if (own.size() < top.gain) {
      top.gain = own.size();
      queue.push(top);
      continue;
    }
    covered.insert(own.begin(), own.end());
    chosen.push_back(pool[top.index]);
  }
  return chosen;
}

}  // namespace kg::cases
