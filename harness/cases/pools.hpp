// A pool is a tensor of which the op uses only the rows that an index tensor names, such as a paged cache.
#pragma once

#include "cases/problem.hpp"

namespace kg::cases {

/// Whether it is a pool of over 2^31 elements.
bool is_huge_pool(const Problem& problem, const Tensor& tensor);

/// Whether the case has such a pool, and is otherwise small.
bool is_small_but_for_pools(const Problem& problem);

}  // namespace kg::cases
