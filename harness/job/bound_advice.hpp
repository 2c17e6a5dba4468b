// Tells the author of a kernel that missed its bound whether a narrower accumulator explains that.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// For each such kernel among the target's results, finds the least declaration of extra roundings that
/// passes, by checking the failed cases again. It adds that to the detail of the kernel's first such failure.
void advise_on_bounds(const Job& job, Target& target, JobResults& found);

/// Of each kernel with a loosened bound: "still catches a relative error of 0.012 in bf16".
std::map<const worker::KernelInfo*, std::string> errors_still_caught(const JobResults& found);

}  // namespace kg::job
