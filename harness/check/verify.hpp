// Runs a suite's reference against what a kernel wrote.
#pragma once

#include <functional>

#include "cases/problem.hpp"
#include "check/bytes.hpp"
#include "check/placement.hpp"

namespace kg::check {

/// Gives packed elements of a tensor, as they were before the call or as its result. They may be put in
/// `scratch`.
using Reader = std::function<const char*(std::size_t tensor, bool result, std::int64_t first,
                                         std::int64_t count, Bytes& scratch)>;

/// What the reference said of an element.
enum class Cover : std::uint8_t { kNone, kExpected, kOpen };

/// Elements of a tensor, in row-major order.
struct Span {
  std::size_t tensor;
  std::int64_t first, count;
};

struct Verified {
  double bound_used = -1;
  bool nonzero = false;                   ///< The right result is not all zeros.
  bool evidence = false;                  ///< All zeros would have failed.
  std::vector<std::vector<Cover>> cover;  ///< By tensor and element; only from `verify_all`.
  /// All that the op may change of its inout tensors; only from a `verify_sample` that reached every item.
  std::optional<std::vector<Span>> updates;
  double least_error_caught = 0;  ///< Only under a loosened bound.
};

/// Every element, on all cores. Throws Stop if any is wrong.
Verified verify_all(const cases::Problem& problem, const loader::Kernel& kernel, const Reader& reader,
                    Poison poison);

/// The last item, the first, and others at random until about `budget` elements have been read. It calls
/// `reader` from this thread only.
Verified verify_sample(const cases::Problem& problem, const loader::Kernel& kernel, const Reader& reader,
                       Poison poison, std::uint64_t seed, std::int64_t budget);

/// The bits of element `index` of a packed array.
std::uint64_t element_bits(DType dtype, const char* elements, std::int64_t index);

/// An element as a number, with all its digits.
std::string element_text(DType dtype, std::uint64_t bits);

}  // namespace kg::check
