// Has the emulator count the work of one case.
#pragma once

#include "check/trial.hpp"
#include "cost/counts.hpp"

namespace kg::check {

/// A case that costs no more than this is run whole, so any kernel can be counted in it.
inline constexpr double kCostOfWholeCount = 1 << 19;

/// The data is always the same, so the same code gives the same counts. With `config` empty, it takes the
/// default.
cost::CountedCall count_case(const Context& context, Arenas& arenas, const loader::Kernel& kernel,
                             const cases::Case& c, const std::string& config);

}  // namespace kg::check
