// Whether one element is right.
#pragma once

#include <algorithm>
#include <cmath>
#include <kernelgate/dtype.hpp>

namespace kg::check {

/// What a kernel's declarations add to its suite's bound.
struct Allowance {
  double factor = 1;
  double relative = 0;  ///< Of the result's magnitude.
  double absolute = 0;

  double widen(const kg_real& wanted) const {
    const double tolerance =
        wanted.error * factor + (relative > 0 ? relative * wanted.magnitude : 0) + absolute;
    if (!std::isnan(tolerance)) return tolerance;
    return std::isnan(wanted.error) ? HUGE_VAL : wanted.error * factor + absolute;
  }
};

/// The share of `tolerance` that `got` needs in order to be the rounding, to nearest, of a number that
/// close to `value`. It is right up to 1, and 0 means that it is the rounding of `value` itself.
inline double share_of_bound(DType dtype, double got, double value, double tolerance) {
  if (got == value) return 0;
  if (std::isnan(got) || std::isnan(value)) return std::isnan(got) && std::isnan(value) ? 0 : HUGE_VAL;
  if (std::isinf(value)) return HUGE_VAL;
  if (!is_float(dtype)) return std::fabs(got - value) <= 0.5 ? 0 : (std::fabs(got - value) - 0.5) / tolerance;
  if (tolerance <= 0) return got == round_to(dtype, value) ? 0 : HUGE_VAL;

  double excess = 0;
  if (std::isinf(got)) {
    const double largest = largest_finite(dtype);
    excess = largest + spacing(dtype, largest) / 2 - (got > 0 ? value : -value);
  } else {
    // Below a power of two the numbers are twice as dense, so the gap is the one on the side of `value`.
    // In arithmetic, since a branch on the side would be mispredicted for every other element.
    const double side = got * (1 - 0x1p-53 * (std::fabs(value) <= std::fabs(got)));
    excess = std::fabs(got - value) - spacing(dtype, side) / 2;
  }
  return std::max(excess, 0.0) / tolerance;
}

/// How far `got` is from being the rounding of `value`.
inline double distance_from_rounding(DType dtype, double got, double value) {
  return share_of_bound(dtype, got, value, 1);
}

}  // namespace kg::check
