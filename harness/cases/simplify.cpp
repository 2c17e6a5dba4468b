#include "cases/simplify.hpp"

#include <algorithm>
#include <set>

#include "cases/limits.hpp"
#include "cases/shapes.hpp"

namespace kg::cases {
namespace {

/// Smaller sizes, the least first. Faults begin just past a power of two, so those come among them.
std::set<std::int64_t> smaller_sizes(std::int64_t size) {
  std::set<std::int64_t> sizes = {1, 2, 3, size / 2, size - size / 4, size - 8, size - 1};
  for (std::int64_t power = 4; power < size; power *= 2) sizes.insert({power, power + 1});
  std::erase_if(sizes, [=](std::int64_t smaller) { return smaller < 1 || smaller >= size; });
  return sizes;
}

template <class Map>
void drop_each(const Case& c, Map Layout::* entries, std::vector<Case>& steps) {
  for (const auto& entry : c.layout.*entries) (steps.emplace_back(c).layout.*entries).erase(entry.first);
}

std::vector<Case> steps_from(const Case& c) {
  std::vector<Case> steps;
  steps.emplace_back(c).layout = {};
  steps.emplace_back(c).values = 0;
  steps.emplace_back(c).opposed.clear();
  steps.emplace_back(c).poisons_ignored = false;
  for (const std::size_t k : size_keys(*c.suite))
    steps.push_back(with_size(c, k, std::min<std::int64_t>(c.keys[k], 1)));
  for (const std::size_t k : keys_of_kind(*c.suite, KG_KEY_OPTION)) steps.emplace_back(c).keys[k] = 0;
  drop_each(c, &Layout::pad, steps);
  drop_each(c, &Layout::offset, steps);
  drop_each(c, &Layout::alias, steps);
  drop_each(c, &Layout::fused, steps);
  drop_each(c, &Layout::view, steps);
  for (const std::size_t k : size_keys(*c.suite)) {
    for (const std::int64_t size : smaller_sizes(c.keys[k])) steps.push_back(with_size(c, k, size));
  }
  return steps;
}

/// Falls with every step.
std::pair<std::int64_t, std::size_t> complexity(const Case& c) {
  std::int64_t sizes = 0;
  for (const std::size_t k : size_keys(*c.suite)) sizes += c.keys[k];
  const std::string name = c.name();
  return {sizes,
          std::count_if(name.begin(), name.end(), [](char sign) { return sign == '=' || sign == '+'; })};
}

}  // namespace

std::vector<Case> simpler_cases(const loader::Kernel& kernel, const Case& c) {
  std::vector<Case> simpler;
  std::set<std::string> names;
  for (const Case& step : steps_from(c)) {
    const auto allowed = nearest_allowed(kernel, step);
    if (allowed && complexity(*allowed) < complexity(c) && names.insert(allowed->name()).second) {
      simpler.push_back(*allowed);
    }
  }
  return simpler;
}

}  // namespace kg::cases
