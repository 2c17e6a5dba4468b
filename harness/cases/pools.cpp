#include "cases/pools.hpp"

#include <algorithm>
#include <cmath>

namespace kg::cases {
namespace {

/// How many different rows its elements may name, or 0 if they are not indices from 0.
std::int64_t index_range(const Tensor& tensor) {
  const kg_fill& fill = tensor.fill;
  if (!tensor.is_read() || is_float(tensor.dtype)) return 0;
  const bool is_whole = fill.kind == KG_FILL_INTEGERS || fill.kind == KG_FILL_DISTINCT;
  if (is_whole && fill.first == 0 && fill.last < INT64_MAX) return fill.last + 1;
  return fill.kind == KG_FILL_SUITE && fill.low == 0 && fill.high < 0x1p50 ? std::llround(fill.high) + 1 : 0;
}

}  // namespace

bool is_huge_pool(const Problem& problem, const Tensor& tensor) {
  // An index may name a page of several rows, but flags and small codes are no indices.
  constexpr std::int64_t kMostRowsOfPage = 1024;
  if (!tensor.is_read() || tensor.count() <= INT32_MAX) return false;
  return std::ranges::any_of(problem.tensors, [rows = tensor.shape[0]](const Tensor& indices) {
    const std::int64_t range = index_range(indices);
    return range > 1 && rows % range == 0 && rows / range <= kMostRowsOfPage;
  });
}

bool is_small_but_for_pools(const Problem& problem) {
  constexpr std::int64_t kMostElements = 1 << 22, kMostItems = 1 << 16;
  bool has_pool = false;
  for (const Tensor& tensor : problem.tensors) {
    const bool is_pool = is_huge_pool(problem, tensor);
    if (!is_pool && tensor.span() > kMostElements) return false;
    has_pool = has_pool || is_pool;
  }
  return has_pool && problem.work.items <= kMostItems;
}

}  // namespace kg::cases
