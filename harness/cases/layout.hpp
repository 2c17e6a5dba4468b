// Strides and buffers for the tensors of a case.
#pragma once

#include "cases/problem.hpp"

namespace kg::cases {

/// Gives each tensor its strides and its place in a buffer. Entries of the case's layout that these
/// tensors do not allow are dropped from it.
void lay_out(Problem& problem);

/// Every tensor padded by another amount, so that a kernel cannot get by with a neighbour's stride. The
/// padding keeps rows 16-byte aligned, or else breaks that.
Layout padded(const Problem& problem, bool aligned);

/// Each output on the first input that it may overwrite and that is still free.
Layout in_place(const Problem& problem);

// Layouts with one feature each.
std::vector<Layout> each_padded(const Problem& problem);
std::vector<Layout> each_misaligned(const Problem& problem);
std::vector<Layout> each_alias(const Problem& problem);
std::vector<Layout> each_fusion(const Problem& problem);
std::vector<Layout> each_view(const Problem& problem);

/// For each kind of view, every tensor that can be one.
std::vector<Layout> all_views(const Problem& problem);

}  // namespace kg::cases
