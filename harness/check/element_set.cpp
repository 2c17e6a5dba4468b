#include "check/element_set.hpp"

#include <algorithm>
#include <utility>

namespace kg::check {

void ElementSet::add(Span span) {
  if (span.count <= 0) return;
  std::int64_t first = span.first, end = span.first + span.count;
  auto next = ends_.upper_bound({span.tensor, end});
  while (next != ends_.begin()) {
    const auto [start, other_end] = *std::prev(next);
    if (start.first != span.tensor || other_end < first) break;
    first = std::min(first, start.second);
    end = std::max(end, other_end);
    ends_.erase(std::prev(next));
  }
  ends_[{span.tensor, first}] = end;
}

void ElementSet::remove(const Span& span) {
  for (const Span& part : parts_of(span)) {
    const auto whole = std::prev(ends_.upper_bound({part.tensor, part.first}));
    const std::int64_t end = std::exchange(whole->second, part.first);
    if (whole->first.second == part.first) ends_.erase(whole);
    if (part.first + part.count < end) ends_[{part.tensor, part.first + part.count}] = end;
  }
}

std::vector<Span> ElementSet::parts_of(const Span& span) const {
  const std::int64_t end = span.first + span.count;
  auto entry = ends_.upper_bound({span.tensor, span.first});
  if (entry != ends_.begin()) --entry;
  std::vector<Span> parts;
  for (; entry != ends_.end() && entry->first < std::pair(span.tensor, end); ++entry) {
    const std::int64_t first = std::max(entry->first.second, span.first);
    const std::int64_t count = std::min(entry->second, end) - first;
    if (entry->first.first == span.tensor && count > 0) parts.push_back({span.tensor, first, count});
  }
  return parts;
}

bool ElementSet::holds(const Span& span) const {
  const std::vector<Span> parts = parts_of(span);
  return span.count <= 0 || (!parts.empty() && parts.front().count == span.count);
}

std::vector<Span> ElementSet::spans() const {
  std::vector<Span> all;
  all.reserve(ends_.size());
  for (const auto& [start, end] : ends_) all.push_back({start.first, start.second, end - start.second});
  return all;
}

}  // namespace kg::check
