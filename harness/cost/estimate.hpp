// From counts and an arch's published rates to what limits a kernel.
#pragma once

#include "cost/counts.hpp"

namespace kg::cost {

/// The parts of a GPU that counts keep busy.
enum class Part : std::uint8_t { kCache, kShared, kVector, kScalar, kSpecial, kMatrix };
inline constexpr std::array<const char*, 6> kPartNames = {"cache",  "shared",  "vector",
                                                          "scalar", "special", "matrix"};

using PartCycles = std::array<double, kPartNames.size()>;

/// For how long the counts would hold each part of the whole device. `arch` is such as "emu-gfx942".
PartCycles cycles_of(const Counts& counts, std::string_view arch);

/// The bytes that the transactions moved.
double moved_bytes(const Counts& counts, std::string_view arch);

CaseCost estimate_cost(results::Common common, const CountedCall& call);

}  // namespace kg::cost
