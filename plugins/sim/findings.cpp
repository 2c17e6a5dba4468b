#include "sim/findings.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace kg::sim {

void Findings::add(const Finding& finding) {
  const auto same_cause = [&](const Finding& known) {
    return known.kind == finding.kind && known.where == finding.where;
  };
  if (std::ranges::none_of(waiting_, same_cause)) waiting_.push_back(finding);
}

bool Findings::take(kg_finding& to) {
  if (waiting_.empty()) return false;
  const Finding& oldest = waiting_.front();
  kg_finding whole{.size = to.size, .status = oldest.status};
  std::snprintf(whole.kind, sizeof whole.kind, "%s", oldest.kind.c_str());
  std::snprintf(whole.title, sizeof whole.title, "%s", oldest.title.c_str());
  std::snprintf(whole.where, sizeof whole.where, "%s", oldest.where.c_str());
  std::snprintf(whole.detail, sizeof whole.detail, "%s", oldest.detail.c_str());
  std::memcpy(&to, &whole, std::min<std::size_t>(to.size, sizeof whole));
  waiting_.pop_front();
  return true;
}

}  // namespace kg::sim
