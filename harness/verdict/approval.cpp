#include "verdict/approval.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace kg::verdict {

bool is_added(const Concession& concession, const std::vector<Concession>& base) {
  return std::ranges::none_of(base, [&](const Concession& before) {
    return before.kind == concession.kind && before.identity == concession.identity &&
           before.amount >= concession.amount;
  });
}

std::optional<std::string> needs_approval(const std::vector<Concession>& base,
                                          const std::vector<Concession>& head) {
  using results::CaveatKind;
  constexpr std::pair<CaveatKind, const char*> kNouns[] = {
      {CaveatKind::kWaiver, "a waiver"},
      {CaveatKind::kLooserBound, "a looser bound"},
      {CaveatKind::kConvention, "a convention"},
      {CaveatKind::kRejectedLine, "a line that ROCm rejects"},
      {CaveatKind::kKnownFailure, "a known failure"},
      {CaveatKind::kExempt, "an exemption"}};
  std::vector<std::string> added;
  for (const auto& entry : kNouns) {
    const auto is_new = [&](const Concession& one) { return one.kind == entry.first && is_added(one, base); };
    if (std::ranges::any_of(head, is_new)) added.emplace_back(entry.second);
  }
  if (added.empty()) return std::nullopt;
  return fmt::format("The change adds {}, so it waits for a maintainer's approval (--approved).",
                     join(added, " and "));
}

}  // namespace kg::verdict
