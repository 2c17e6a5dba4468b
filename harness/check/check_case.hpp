// Every check of one case.
#pragma once

#include "check/outcome.hpp"
#include "check/placement.hpp"

namespace kg::check {

enum class Steps : std::uint8_t {
  kAll,
  kFirst  ///< One call in each configuration. What fails so also fails with them all.
};

/// `configs` is "default"; "sample", which adds one more configuration; "all"; or one configuration, such
/// as "threads=128". What is checked depends only on the arguments, so the same ones replay a failure.
CaseOutcome check_case(const Context& context, Arenas& arenas, const loader::Kernel& kernel,
                       const cases::Case& c, std::uint64_t seed, const std::string& configs,
                       Steps steps = Steps::kAll);

/// How many times the watchdog's usual wait a case of this size may take.
double timeout_factor_for(const loader::Device& device, const cases::Problem& problem);

/// Throws Stop, as skipped, if `bytes` are more than the device can spare.
void require_memory(const loader::Device& device, double bytes);

/// `choice` is as for `check_case`. Throws Stop, as unsupported, if the kernel does not take the case.
std::vector<TunableValues> configs_to_check(const Context& context, const loader::Kernel& kernel,
                                            const cases::Problem& problem, const std::string& choice);

}  // namespace kg::check
