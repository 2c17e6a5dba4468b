// Some of the elements of a case's tensors.
#pragma once

#include <map>

#include "check/verify.hpp"

namespace kg::check {

class ElementSet {
 public:
  void add(Span span);
  void remove(const Span& span);
  /// The parts of a span that are in the set, in order.
  std::vector<Span> parts_of(const Span& span) const;
  bool holds(const Span& span) const;
  std::vector<Span> spans() const;
  bool empty() const { return ends_.empty(); }

 private:
  /// By tensor and first element. No two touch.
  std::map<std::pair<std::size_t, std::int64_t>, std::int64_t> ends_;
};

}  // namespace kg::check
