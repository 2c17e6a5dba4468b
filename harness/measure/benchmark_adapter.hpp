// Sampling through Google Benchmark with manual time. The only file that knows that library.
#pragma once

#include <functional>
#include <string>

#include "measure/stopping_rule.hpp"

namespace kg::measure {

/// Calls `sample`, which returns microseconds, until the rule is met.
std::vector<double> take_samples(const std::function<double()>& sample, const StoppingRule& rule);

}  // namespace kg::measure
