// One call of a kernel on tensors that are filled as it uses them, of which only some blocks may run.
#pragma once

#include <kernelgate/sampling_services.h>

#include "check/lazy_tensors.hpp"
#include "check/trial.hpp"

namespace kg::check {

struct SampledRun {
  Addresses addresses;
  LazyTensors tensors;
  kg_block_sample sample;
};

Stop cannot_sample(const std::string& why);

/// The device must have kg_sampling_services. Throws Stop or loader::CallError if the call fails.
SampledRun run_sampled_call(Subject& subject, const TunableValues& config,
                            const std::function<void()>& before_launch);

}  // namespace kg::check
