// The elements of a case's inputs that its op ignores, such as the unused slots of a paged cache.
#pragma once

#include "check/host_data.hpp"

namespace kg::check {

/// Elements of one float input, by their index in row-major order.
struct IgnoredElements {
  std::size_t tensor;
  std::vector<std::int64_t> indices;
};

/// Those that the reference does not read as it checks `results`, of each float input that has any.
std::vector<IgnoredElements> find_ignored(const cases::Problem& problem, const loader::Kernel& kernel,
                                          const Packed& inputs, const Packed& results);

Packed with_nan_in(const cases::Problem& problem, const IgnoredElements& ignored, Packed inputs);

/// A kernel may write back an element that it leaves as it was, and a conversion on the way may turn one NaN
/// into another. This undoes that in `results`, where the reference said nothing.
void restore_nan_bits(const cases::Problem& problem, const IgnoredElements& ignored, const Verified& verified,
                      Packed& results);

}  // namespace kg::check
