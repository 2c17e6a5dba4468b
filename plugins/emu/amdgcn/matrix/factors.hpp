// A or B, taken out of the registers into a form in which the host can multiply 16 columns at once.
#pragma once

#include "emu/amdgcn/matrix/layout.hpp"

namespace kg::amdgcn::matrix {

/// How many neighbouring elements of a row of D are computed together.
inline constexpr unsigned kStrip = 16;

/// The exponent given to a zero. Its sum with any other is far below that of any product.
inline constexpr std::int16_t kZeroExponent = -4000;

/// std::min and std::max return references, with which g++ turns a chain of them into branches.
template <class T>
constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}
template <class T>
constexpr T larger(T a, T b) {
  return a > b ? a : b;
}

/// A float holds every type but f64 exactly.
struct Factors {
  /// Where the first element of a row of A, or of a column of B, is. Those along k follow kStrip apart.
  unsigned start(unsigned lane) const { return lane / kStrip * kStrip * depth + lane % kStrip; }

  alignas(64) float values[2048];
  /// The exponents as the type encodes them, so a subnormal has that of the least normal number.
  alignas(64) std::int16_t exponents[2048];
  unsigned width, depth;
  int lowest, highest;  ///< The range of 0 and the exponents of all but zeros. An infinity or a NaN has 128.
  std::uint64_t zero_lanes;  ///< A bit for each row of A, or column of B, that has only zeros.
  /// In a scaled form, the e8m0 scale of each 32 along k, at [k / 32 * width + lane].
  std::uint8_t scales[64];
};

struct FactorSource {
  const std::uint32_t* registers;
  MatrixElement type;
  Layout layout;
  unsigned depth;
  std::uint32_t negated;  ///< The bits to flip in each word.
  bool flush_subnormals;
};

/// Fills `values`, `width` and `depth`.
void unpack_factors(const FactorSource& source, Factors& factors);

/// Fills `exponents`, `lowest`, `highest` and `zero_lanes`.
void find_exponents(MatrixElement type, Factors& factors);

}  // namespace kg::amdgcn::matrix
