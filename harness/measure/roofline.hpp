// The rates that no kernel on a device can pass, as measured there.
#pragma once

#include "measure/clock.hpp"

namespace kg::measure {

/// Each rate is measured when it is first asked for.
class Roofline {
 public:
  Roofline(const loader::Device& device, const Clock& clock) : device_(device), clock_(clock) {}

  /// Of a copy far larger than the cache, counting reads and writes.
  double gb_per_s();
  /// For one KG_PEAK_ unit; 0 if the device cannot tell.
  double gflop_per_s(std::int32_t unit);

 private:
  const loader::Device& device_;
  const Clock& clock_;
  std::optional<double> bandwidth_, fma_, matrix_;
};

}  // namespace kg::measure
