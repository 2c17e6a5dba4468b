#include "cases/steering.hpp"

#include <algorithm>
#include <bit>
#include <kernelgate/generator.hpp>
#include <set>

#include "cases/shapes.hpp"

namespace kg::cases {
namespace {

/// The other sizes are reduced until a case costs no more than this, or than twice what it did.
constexpr double kSteeredBudget = 60'000;
constexpr std::int64_t kLargestDivisor = 1024;
/// No searched case is so large, and a suite may take long even to describe one.
constexpr std::int64_t kLargestSize = 1 << 19;

void add_resized(const Case& c, std::size_t key, std::int64_t size, std::vector<Case>& cases) {
  if (size < 1 || size > kLargestSize) return;
  const std::optional<Problem> before = try_describe(c);
  const double budget = std::max(kSteeredBudget, before ? 2 * before->cost() : 0);
  if (const auto problem = fitted(with_size(c, key, size), budget, key)) cases.push_back(problem->source);
}

/// A fast path often wants every size to be round.
Case with_round_sizes(Case c) {
  for (const std::size_t k : size_keys(*c.suite)) c = with_size(c, k, round_up(c.keys[k], 8));
  return c;
}

/// If `from` is the size itself, or a quotient or a remainder of it.
std::set<std::int64_t> sizes_for(std::int64_t size, SteeringGoal goal,
                                 std::span<const std::int64_t> constants) {
  const auto [from, to, is_exact] = goal;
  std::set<std::int64_t> divisors(constants.begin(), constants.end());
  for (std::int64_t power = 2; power <= kLargestDivisor; power *= 2) divisors.insert(power);
  std::set<std::int64_t> sizes;
  if (from == size) sizes.insert(to);
  for (const std::int64_t divisor : divisors) {
    if (divisor > kLargestDivisor || from == 0) break;
    if (to == 0 && size % divisor == from) sizes.insert(round_up(size, divisor));
    if (!is_exact && from > 1 && std::has_single_bit<std::uint64_t>(divisor) &&
        (size + divisor - 1) / divisor == from)
      sizes.insert(to * divisor);
  }
  return sizes;
}

}  // namespace

std::vector<Case> steered(const Case& c, SteeringGoal goal, std::span<const std::int64_t> constants) {
  std::vector<Case> cases;
  for (const std::size_t k : size_keys(*c.suite)) {
    const std::int64_t size = c.keys[k];
    if (size == 0) continue;
    for (const std::int64_t other : sizes_for(size, goal, constants)) {
      add_resized(c, k, other, cases);
      if (other == goal.to) add_resized(with_round_sizes(c), k, other, cases);
    }
    // As a product of several sizes, it needs the others to stay as they are.
    const bool may_scale =
        goal.from > size && goal.to > 0 && (!goal.is_exact || size * goal.to % goal.from == 0);
    if (size < 2 || !may_scale) continue;
    const std::int64_t scaled = (size * goal.to + goal.from - 1) / goal.from;
    if (scaled <= kLargestSize) cases.push_back(with_size(c, k, scaled));
  }
  for (const std::size_t k : option_keys(*c.suite)) {
    const std::vector<std::string>& options = c.suite->keys[k].options;
    const auto wanted = std::ranges::find(options, std::to_string(goal.to));
    if (c.text(k) == std::to_string(goal.from) && wanted != options.end())
      cases.emplace_back(c).keys[k] = wanted - options.begin();
  }
  return cases;
}

std::vector<Case> changed_at_random(const Case& c, std::span<const std::int64_t> constants,
                                    std::uint64_t key) {
  std::uint64_t counter = 0;
  const auto below = [&](std::size_t count) {
    return static_cast<std::int64_t>(random_bits(key, counter++) % count);
  };
  Case changed = below(2) == 0 ? c : with_round_sizes(c);
  const std::vector<std::size_t> sizes = size_keys(*c.suite), options = option_keys(*c.suite);
  for (std::int64_t left = options.empty() ? 0 : below(3); left > 0; --left) {
    const std::size_t k = options[below(options.size())];
    changed.keys[k] = below(c.suite->keys[k].options.size());
  }
  if (sizes.empty()) return {changed};
  const auto new_size = [&](std::int64_t size) {
    const std::int64_t constant = constants.empty() || below(4) == 0 ? std::int64_t{2} << below(12)
                                                                     : constants[below(constants.size())];
    const std::int64_t choices[] = {
        constant, constant,       constant, constant + 1, constant * (2 + below(7)), round_up(size, constant),
        2 * size, size + constant};
    return choices[below(std::size(choices))];
  };
  // The fixed cases make one size large at a time.
  constexpr std::size_t kMostOfEachSize = 150;
  const bool changes_every_size = sizes.size() > 2 && below(4) == 0;
  for (const std::size_t k : changes_every_size ? sizes : std::vector<std::size_t>())
    changed = with_size(changed, k, 2 + below(kMostOfEachSize));
  if (const std::size_t k = sizes[below(sizes.size())]; below(3) == 0)
    changed = with_size(changed, k, new_size(c.keys[k]));
  const std::size_t k = sizes[below(sizes.size())];
  std::vector<Case> cases;
  add_resized(changed, k, new_size(c.keys[k]), cases);
  return cases;
}

std::vector<Case> blended(const Case& c, const Case& donor, std::span<const std::int64_t> divisors) {
  std::vector<Case> cases;
  Case rounded = c, finely_rounded = c;
  for (std::size_t k = 0; k < c.keys.size(); ++k) {
    if (c.suite->keys[k].is_size() && donor.keys[k] > 0) {
      const std::int64_t size = round_up(c.keys[k], donor.keys[k]);
      cases.push_back(with_size(c, k, size));
      rounded = with_size(rounded, k, size);
      std::int64_t unit = donor.keys[k];
      for (const std::int64_t divisor : divisors) unit = donor.keys[k] % divisor == 0 ? divisor : unit;
      finely_rounded = with_size(finely_rounded, k, round_up(c.keys[k], unit));
    }
    cases.emplace_back(c).keys[k] = donor.keys[k];
  }
  cases.insert(cases.begin(), finely_rounded);
  cases.push_back(rounded);
  Case all = c;
  for (const std::int32_t kind : {KG_KEY_WIDTH, KG_KEY_DTYPE, KG_KEY_OPTION, KG_KEY_COUNT}) {
    for (const std::size_t k : keys_of_kind(*c.suite, kind)) all.keys[k] = donor.keys[k];
    cases.push_back(all);
  }
  return cases;
}

}  // namespace kg::cases
