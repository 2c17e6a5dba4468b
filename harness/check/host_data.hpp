// A case's data held whole on the host, so that every byte on the device can be accounted for.
#pragma once

#include "check/verify.hpp"

namespace kg::check {

/// The elements of each tensor, with no padding. Empty where they do not apply.
using Packed = std::vector<Bytes>;

/// Packed elements of an input, from its fill or its suite. `copies` is how many of the tensor the fill
/// runs over, one after another.
void generate_elements(const cases::Problem& problem, std::size_t tensor, const kg_fill& fill,
                       std::int64_t first, std::int64_t count, char* to, std::int64_t copies = 1);

Packed generate_inputs(const cases::Problem& problem, std::uint64_t seed, int round);

/// The bytes of each region before a call: sentinels, inputs and poisoned outputs.
std::vector<Bytes> make_images(const cases::Problem& problem, const std::vector<Region>& regions,
                               const Packed& inputs, Poison poison);

/// Fetches the outputs. Throws Stop if any other byte differs from `images`.
Packed collect_results(const loader::Device& device, const cases::Problem& problem,
                       const std::vector<Region>& regions, const std::vector<Bytes>& images);

/// Valid while its arguments are.
Reader packed_reader(const cases::Problem& problem, const Packed& inputs, const Packed& results);

/// Where two results differ, as in "y[3,4] is 1 in one and 2 in the other"; or empty text. Elements that
/// the op leaves open do not count.
std::string first_difference(const cases::Problem& problem, const Verified& verified, const Packed& one,
                             const Packed& other);

}  // namespace kg::check
