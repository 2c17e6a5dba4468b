#include "device/findings.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace kg::device {
namespace {

/// In the order of FindingKind.
constexpr const char* kKindNames[] = {"race",   "uninitialised", "bounds",     "alignment", "barrier",
                                      "mask",   "hang",          "trap",       "launch",    "wait",
                                      "hazard", "same_value",    "unsupported"};
static_assert(std::size(kKindNames) == static_cast<std::size_t>(FindingKind::Unsupported) + 1);

kg_status status_of(FindingKind kind) {
  if (kind == FindingKind::SameValue) return KG_OK;
  return kind == FindingKind::Unsupported ? KG_UNSUPPORTED : KG_ERROR;
}

}  // namespace

std::optional<FindingKind> finding_kind_named(std::string_view name) {
  const auto* found = std::find(std::begin(kKindNames), std::end(kKindNames), name);
  if (found == std::end(kKindNames)) return std::nullopt;
  return static_cast<FindingKind>(found - kKindNames);
}

void Findings::add(const Finding& finding) {
  const auto same_cause = [&](const Finding& known) {
    return known.kind == finding.kind && known.where == finding.where &&
           (known.callers.starts_with(finding.callers) || finding.callers.starts_with(known.callers));
  };
  if (std::ranges::none_of(waiting_, same_cause)) waiting_.push_back(finding);
}

bool Findings::are_all_unsupported() const {
  return std::ranges::all_of(waiting_, [](const Finding& one) {
    return one.kind == FindingKind::Unsupported || one.kind == FindingKind::SameValue;
  });
}

bool Findings::take(kg_finding& to) {
  if (waiting_.empty()) return false;
  const Finding& oldest = waiting_.front();
  kg_finding whole{.size = to.size, .status = status_of(oldest.kind)};
  std::snprintf(whole.kind, sizeof whole.kind, "%s", kKindNames[static_cast<int>(oldest.kind)]);
  std::snprintf(whole.title, sizeof whole.title, "%s", oldest.title.c_str());
  std::snprintf(whole.where, sizeof whole.where, "%s", oldest.where.c_str());
  std::snprintf(whole.detail, sizeof whole.detail, "%s", oldest.detail.c_str());
  std::snprintf(whole.callers, sizeof whole.callers, "%s", oldest.callers.c_str());
  std::memcpy(&to, &whole, std::min<std::size_t>(to.size, sizeof whole));
  waiting_.pop_front();
  return true;
}

}  // namespace kg::device
