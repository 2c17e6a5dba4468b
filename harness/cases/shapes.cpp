#include "cases/shapes.hpp"

#include <algorithm>
#include <cmath>

namespace kg::cases {
namespace {

/// Suites reject sizes that do not go together: a width that must be even, or more rows than slots.
std::optional<Problem> nudged(const Case& c, std::optional<std::size_t> kept) {
  if (auto problem = try_describe(c)) return problem;
  for (const std::int64_t multiple : {2, 8, 32}) {
    Case rounded = c;
    for (const std::size_t k : keys_of_kind(*c.suite, KG_KEY_WIDTH)) {
      rounded = with_size(rounded, k, round_up(c.keys[k], multiple));
    }
    if (auto problem = try_describe(rounded)) return problem;
  }
  const std::vector<std::size_t> sizes = size_keys(*c.suite);
  for (const std::size_t k : sizes) {
    for (const std::size_t other : sizes) {
      if (k == kept) continue;
      if (auto problem = try_describe(with_size(c, k, std::max<std::int64_t>(c.keys[other], 1))))
        return problem;
    }
  }
  return std::nullopt;
}

std::int64_t largest_tensor(const Problem& problem) {
  std::int64_t most = 0;
  for (const Tensor& tensor : problem.tensors) most = std::max(most, tensor.count());
  return most;
}

}  // namespace

Case with_size(Case c, std::size_t key, std::int64_t size) {
  c.keys[key] = allowed_size(c.suite->keys[key], size);
  return c;
}

Case with_all_sizes(Case c, std::int64_t size) {
  for (const std::size_t k : size_keys(*c.suite)) c = with_size(c, k, size);
  return c;
}

Case shaped(Case c, std::int64_t count, std::int64_t width) {
  const std::vector<std::size_t> counts = keys_of_kind(*c.suite, KG_KEY_COUNT);
  const std::vector<std::size_t> widths = keys_of_kind(*c.suite, KG_KEY_WIDTH);
  if (!counts.empty()) c = with_size(c, counts[0], widths.empty() ? count * width : count);
  if (!widths.empty()) c = with_size(c, widths[0], counts.empty() ? count * width : width);
  return c;
}

std::optional<Problem> fitted(Case c, double budget, std::optional<std::size_t> kept) {
  std::optional<Problem> best = nudged(c, kept);
  while (best && best->cost() > budget) {
    // Of the sizes that can be halved, the one that saves the most; a tie goes to the larger.
    std::optional<Problem> next;
    std::int64_t halved = 0;
    c = best->source;
    for (const std::size_t k : size_keys(*c.suite)) {
      // An odd size stays odd, and a multiple of 8 stays one, so that the same paths run.
      const std::int64_t size = c.keys[k];
      const std::int64_t half = size % 2 == 1               ? size / 2 | 1
                                : size % 8 == 0 && size > 8 ? round_up(size / 2, 8)
                                                            : size / 2;
      auto problem = k == kept ? std::nullopt : try_describe(with_size(c, k, half));
      if (!problem || problem->cost() >= best->cost()) continue;
      if (!next || problem->cost() < 0.8 * next->cost() ||
          (problem->cost() < 1.25 * next->cost() && size > halved)) {
        next = std::move(problem);
        halved = size;
      }
    }
    if (!next) break;
    best = std::move(next);
  }
  return best;
}

std::optional<Problem> grown(Case c, std::size_t key, std::int64_t elements) {
  std::optional<Problem> problem = nudged(c, key);
  while (problem && largest_tensor(*problem) < elements) {
    c = problem->source;
    const std::int64_t size = c.keys[key];
    if (size >= c.suite->keys[key].most) return std::nullopt;
    // In steps, since the tensor that this key grows may not yet be the largest.
    const double factor =
        std::min(static_cast<double>(elements) / std::max<std::int64_t>(largest_tensor(*problem), 1), 4.0);
    problem = nudged(
        with_size(c, key, std::max<std::int64_t>(std::llround(std::ceil(size * factor)), size + 1)), key);
  }
  return problem;
}

}  // namespace kg::cases
