#include "cases/hardships.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cases/layout.hpp"
#include "cases/shapes.hpp"

namespace kg::cases {
namespace {

/// A launcher may test for this alignment, and then move 16 bytes at a time.
constexpr std::int64_t kHalfVectorBytes = 8;

std::string misalignment_name(std::string_view kind, const Tensor& tensor, std::int64_t elements) {
  const std::int64_t bytes = elements * size_of(tensor.dtype);
  if (bytes % (2 * kHalfVectorBytes) == 0) return std::string(kind);
  return fmt::format("{}{}:{}", bytes % kHalfVectorBytes == 0 ? "half-" : "", kind, tensor.name);
}

std::vector<Layout> each_off_by_half(const Problem& problem) {
  std::vector<Layout> layouts;
  for (const Tensor& tensor : problem.tensors) {
    if (tensor.alignment >= kHalfVectorBytes) continue;
    const std::int64_t elements = kHalfVectorBytes / size_of(tensor.dtype);
    layouts.push_back({.offset = {{tensor.name, elements}}});
    if (tensor.can_pad()) layouts.push_back({.pad = {{tensor.name, elements}}});
  }
  return layouts;
}

Case with_layout(Case c, Layout more) {
  more.pad.merge(c.layout.pad);
  more.offset.merge(c.layout.offset);
  more.alias.merge(c.layout.alias);
  more.fused.merge(c.layout.fused);
  more.view.merge(c.layout.view);
  c.layout = std::move(more);
  return c;
}

}  // namespace

std::vector<std::string> hardships_of(const Problem& problem) {
  const Case& c = problem.source;
  std::vector<std::string> names;
  names.reserve(c.layout.offset.size());
  for (const auto& [name, elements] : c.layout.offset)
    names.push_back(misalignment_name("offset", *problem.find(name), elements));
  for (const auto& [name, elements] : c.layout.pad)
    names.push_back(misalignment_name("pad", *problem.find(name), elements));
  for (const auto& [output, input] : c.layout.alias)
    names.push_back(fmt::format("alias:{}:{}", output, input));
  for (const auto& [later, earlier] : c.layout.fused) names.push_back("fused:" + later);
  for (const auto& [name, view] : c.layout.view)
    names.push_back(fmt::format("view:{}:{}", name, static_cast<int>(view)));
  if (c.values != 0) names.push_back("values:" + values_name(c.values));
  if (!c.opposed.empty()) names.push_back("values:opposed:" + c.opposed);
  if (c.poisons_ignored) names.emplace_back("values:ignored");
  for (const std::size_t k : keys_of_kind(*c.suite, KG_KEY_COUNT)) {
    if (c.keys[k] > 1 && c.keys[k] % 2 == 1) names.push_back("odd:" + c.suite->keys[k].name);
  }
  for (const std::size_t k : option_keys(*c.suite))
    names.push_back(fmt::format("option:{}={}", c.suite->keys[k].name, c.text(k)));
  return names;
}

HardshipKind kind_of_hardship(std::string_view name) {
  if (name.starts_with("config:") || name.starts_with("option:")) return HardshipKind::kConfiguration;
  return name.starts_with("values:") || name.starts_with("half-") ? HardshipKind::kOther
                                                                  : HardshipKind::kLayout;
}

std::string configuration_hardship(std::string_view setting) { return fmt::format("config:{}", setting); }

std::vector<Case> with_each_option(const Case& c) {
  std::vector<Case> cases;
  for (const std::size_t k : option_keys(*c.suite)) {
    for (std::int64_t value = 0; value < std::ssize(c.suite->keys[k].options); ++value)
      cases.emplace_back(c).keys[k] = value;
  }
  return cases;
}

std::vector<Case> hardened(const Problem& problem) {
  const Case& c = problem.source;
  std::vector<Case> cases = {with_layout(c, padded(problem, true))};
  for (const auto kind :
       {each_misaligned, each_padded, each_alias, each_fusion, each_view, each_off_by_half}) {
    for (Layout& layout : kind(problem)) cases.push_back(with_layout(c, std::move(layout)));
  }
  for (const std::size_t k : keys_of_kind(*c.suite, KG_KEY_COUNT))
    cases.push_back(with_size(c, k, c.keys[k] | 1));
  for (const std::uint32_t set : problem.value_sets()) cases.emplace_back(c).values = set;
  for (const std::string& input : problem.opposable_inputs()) cases.emplace_back(c).opposed = input;
  const auto is_float_input = [](const Tensor& tensor) { return tensor.is_read() && is_float(tensor.dtype); };
  if (std::ranges::any_of(problem.tensors, is_float_input)) cases.emplace_back(c).poisons_ignored = true;
  return cases;
}

}  // namespace kg::cases
