#include "check/element_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <kernelgate/generator.hpp>
#include <span>

namespace kg::check {
namespace {

TEST(ElementSet, AgreesWithAFlagForEachElement) {
  constexpr std::int64_t kElements = 40;
  ElementSet set;
  bool flags[2][kElements + 8] = {};
  for (std::uint64_t step = 0; step < 2000; ++step) {
    const auto below = [&](std::uint64_t which, std::uint64_t count) {
      return random_bits(which, step) % count;
    };
    const Span span{below(1, 2), static_cast<std::int64_t>(below(2, kElements)),
                    static_cast<std::int64_t>(below(3, 8))};
    const std::span own(&flags[span.tensor][span.first], span.count);
    std::int64_t found = 0;
    for (const Span& part : set.parts_of(span)) found += part.count;
    ASSERT_EQ(found, std::ranges::count(own, true)) << step;
    ASSERT_EQ(set.holds(span), found == span.count) << step;
    const bool adds = below(4, 2) == 0;
    adds ? set.add(span) : set.remove(span);
    std::ranges::fill(own, adds);
  }
}

}  // namespace
}  // namespace kg::check
