#include "gate/statistics.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace kg::gate {

Sample summarise(std::span<const double> values) {
  Sample sample;
  double squares = 0;
  for (const double value : values) {
    const double offset = value - sample.mean;
    sample.mean += offset / ++sample.count;
    squares += offset * (value - sample.mean);
  }
  if (sample.count > 1) sample.variance = squares / (sample.count - 1);
  return sample;
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

double neighbour_noise(std::span<const double> values) {
  constexpr double kMedianDistance = 0.9539;  // Between two draws from a unit normal distribution.
  if (values.size() < 2) return 0;
  std::vector<double> distances(values.size() - 1);
  for (std::size_t i = 0; i < distances.size(); ++i) distances[i] = std::abs(values[i + 1] - values[i]);
  return median(std::move(distances)) / kMedianDistance;
}

Bounds median_bounds(std::span<const double> sorted, double probability) {
  const boost::math::binomial below(static_cast<double>(sorted.size()), 0.5);
  Bounds bounds{-HUGE_VAL, HUGE_VAL};
  for (std::size_t k = 0; 2 * k < sorted.size() && cdf(below, static_cast<double>(k)) <= probability; ++k)
    bounds = {sorted[k], sorted[sorted.size() - 1 - k]};
  return bounds;
}

double CriticalT::operator()(double freedom) {
  constexpr double kSteps = 20;
  freedom = std::clamp(freedom < 50 ? freedom : std::floor(freedom), 1.0, 1000.0);
  const auto [entry, is_new] = known_.try_emplace(static_cast<std::int64_t>(freedom * kSteps + 1e-6));
  if (is_new) {
    const boost::math::students_t distribution(static_cast<double>(entry->first) / kSteps);
    entry->second = quantile(complement(distribution, probability_));
  }
  return entry->second;
}

}  // namespace kg::gate
