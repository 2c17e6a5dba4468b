// What the results of a case say about its bound: whether rounding would explain a miss, and how small an
// error a loosened bound still catches.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "cases/problem.hpp"

namespace kg::check {

/// The types to which a kernel might round. The first stands for the narrowest of its call.
inline constexpr std::array<DType, 3> kRoundingTypes = {DType{}, f16, bf16};

/// The float type of a call that has the fewest digits, or fp32 if none has fewer.
DType narrowest_float(const cases::Problem& problem);

/// What one rounding may cost: a share of the result's magnitude, and a fixed amount where it underflows.
struct RoundingCost {
  double relative = 0x1p-24, absolute = 0;
};

/// For a rounding to the call's narrowest type, or to `named` if that is narrower.
RoundingCost rounding_cost(const cases::Problem& problem, DType named);

/// Of a case that missed its bound.
struct Miss {
  /// For each of kRoundingTypes, the extra roundings that would admit every result. It is infinite if a sum
  /// of the case's length could not be so far off in that type.
  std::array<double, 3> roundings = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  /// The relative error that all the results share, as they do after a wrong factor; 0 if they scatter, and
  /// NaN if they are too few to tell.
  double shared_error = NAN;
  bool is_not_finite = false;  ///< Some wrong result is NaN or infinite.
};

/// Collects that, element by element.
class BoundSurvey {
 public:
  /// `excess` is how far a wrong result lies outside a bound with no extra roundings.
  void add_wrong(const std::array<RoundingCost, 3>& costs, double got, double excess, double magnitude);
  void add_result(double got, const kg_real& wanted);
  void add_tolerance(std::size_t tensor, DType dtype, double value, double tolerance);
  void add(const BoundSurvey& other);

  Miss miss(const cases::Problem& problem) const;
  /// The least relative error that would fail the case, whichever output had it in all its elements; or 0.
  double least_error_caught() const;

 private:
  void lower_least_caught(std::size_t tensor, double error);

  std::array<double, 3> roundings_{};
  double errors_ = 0, squares_ = 0, count_ = 0;
  bool is_not_finite_ = false;
  std::vector<double> least_caught_;  ///< By tensor.
};

}  // namespace kg::check
