#include "check/bound_survey.hpp"

#include <algorithm>

namespace kg::check {

DType narrowest_float(const cases::Problem& problem) {
  DType narrowest = f32;
  for (const cases::Tensor& tensor : problem.tensors) {
    if (is_float(tensor.dtype) && spacing(tensor.dtype, 1) > spacing(narrowest, 1)) narrowest = tensor.dtype;
  }
  return narrowest;
}

RoundingCost rounding_cost(const cases::Problem& problem, DType named) {
  RoundingCost cost;
  const auto allow = [&](DType dtype) {
    if (!is_float(dtype)) return;
    cost.relative = std::max(cost.relative, spacing(dtype, 1) / 2);
    // An intermediate that underflows is off by a fixed amount, which a later factor of ordinary size scales.
    cost.absolute = std::max(cost.absolute, 4 * spacing(dtype, 0));
  };
  for (const cases::Tensor& tensor : problem.tensors) allow(tensor.dtype);
  allow(named);
  return cost;
}

void BoundSurvey::add_wrong(const std::array<RoundingCost, 3>& costs, double got, double excess,
                            double magnitude) {
  is_not_finite_ |= !std::isfinite(got);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const double needed = excess / (costs[i].relative * magnitude + costs[i].absolute);
    roundings_[i] = std::isnan(needed) ? HUGE_VAL : std::max(roundings_[i], needed);
  }
}

void BoundSurvey::add_result(double got, const kg_real& wanted) {
  // After a cancellation, the relative error tells nothing.
  constexpr double kMostCancellation = 64;
  const double error = got / wanted.value - 1;
  if (!std::isfinite(error) || kMostCancellation * std::fabs(wanted.value) < wanted.magnitude) return;
  errors_ += error;
  squares_ += error * error;
  ++count_;
}

void BoundSurvey::lower_least_caught(std::size_t tensor, double error) {
  if (least_caught_.size() <= tensor) least_caught_.resize(tensor + 1, HUGE_VAL);
  least_caught_[tensor] = std::fmin(least_caught_[tensor], error);
}

void BoundSurvey::add_tolerance(std::size_t tensor, DType dtype, double value, double tolerance) {
  if (std::fabs(value) < largest_finite(dtype))
    lower_least_caught(tensor, (tolerance + spacing(dtype, value)) / std::fabs(value));
}

void BoundSurvey::add(const BoundSurvey& other) {
  for (std::size_t i = 0; i < roundings_.size(); ++i)
    roundings_[i] = std::max(roundings_[i], other.roundings_[i]);
  is_not_finite_ |= other.is_not_finite_;
  errors_ += other.errors_;
  squares_ += other.squares_;
  count_ += other.count_;
  for (std::size_t t = 0; t < other.least_caught_.size(); ++t) lower_least_caught(t, other.least_caught_[t]);
}

Miss BoundSurvey::miss(const cases::Problem& problem) const {
  constexpr double kRoundingsBesideSum = 4, kLeastResults = 64, kMostScatter = 0.25;
  // A smaller miss is the doing of fp32's own arithmetic, such as an approximate function.
  constexpr double kLeastRoundings = 1.0 / 64;
  double longest = 1;
  for (const cases::Tensor& tensor : problem.tensors) {
    for (const std::int64_t size : tensor.shape) longest = std::max(longest, static_cast<double>(size));
  }
  Miss found{.is_not_finite = is_not_finite_};
  const DType narrowest = narrowest_float(problem);
  for (std::size_t i = narrowest == f32 ? 1 : 0; i < roundings_.size(); ++i) {
    const bool is_plausible = narrowest != f32 || roundings_[1] >= kLeastRoundings;
    if (is_plausible && roundings_[i] <= longest + kRoundingsBesideSum) found.roundings[i] = roundings_[i];
  }
  if (count_ < kLeastResults) return found;
  const double mean = errors_ / count_;
  const double scatter = std::sqrt(std::max(squares_ / count_ - mean * mean, 0.0));
  const double output_rounding = std::min(spacing(narrowest, 1) / 4, std::fabs(mean));
  found.shared_error = scatter <= kMostScatter * std::fabs(mean) + output_rounding ? mean : 0;
  return found;
}

double BoundSurvey::least_error_caught() const {
  double most = 0;
  for (const double error : least_caught_) most = std::isfinite(error) ? std::max(most, error) : most;
  return most;
}

}  // namespace kg::check
