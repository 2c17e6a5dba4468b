// Ways to give a case its sizes.
#pragma once

#include "cases/problem.hpp"

namespace kg::cases {

/// About `count` things of `width` elements, on the suite's first key of each kind. A suite with only one
/// kind of size gets the product.
Case shaped(Case c, std::int64_t count, std::int64_t width);

/// One key at `size`, or at the nearest that it allows.
Case with_size(Case c, std::size_t key, std::int64_t size);

/// Every size at `size`.
Case with_all_sizes(Case c, std::int64_t size);

/// The case, or one with nearby sizes if the suite rejects it, with its sizes but `kept` reduced until it
/// costs at most `budget` or they can go no lower.
std::optional<Problem> fitted(Case c, double budget, std::optional<std::size_t> kept = {});

/// The case with `key` raised until its largest tensor has `elements`. Nothing if the key cannot do that.
std::optional<Problem> grown(Case c, std::size_t key, std::int64_t elements);

}  // namespace kg::cases
