// How each arch's matrix core adds up products. docs/emulator-instructions.md gives the source of each rule.
#pragma once

#include <span>

#include "emu/amdgcn/matrix/factors.hpp"

namespace kg::amdgcn::matrix {

/// A row of A, kStrip columns of B, and their sums. The sums of an integer form hold the bits of i32s.
struct Strip {
  unsigned a_lane, b_lane;
  float* sums;
};

inline constexpr std::size_t kMostStrips = 32 * 64 / kStrip;

using Accumulate = void (*)(const Factors& a, const Factors& b, std::span<const Strip> strips);

struct Arithmetic {
  bool needs_exponents, flushes_factors;
  Accumulate general;
  /// If there is one, it is quicker and gives the same bits where are_moderate().
  Accumulate moderate = nullptr;
};

/// Whether all terms are finite, and no product or sum of them can come near the ends of a float's range.
bool are_moderate(const Factors& a, const Factors& b, std::span<const float> sums);

/// For any form but those of f64.
Arithmetic arithmetic_of(const MatrixForm& form, bool clamp);

}  // namespace kg::amdgcn::matrix
