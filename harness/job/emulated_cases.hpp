// What the emulator's results settle for the simulator and for the compiler.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// Marks the cases that the simulator could not run and that the emulator ran from the same source. If it ran
/// none, whatever counted on it is untested.
void review_emulated_cases(const Job& job, JobResults& found);

/// The compiler's rows, less each `compiled_only` row of a kernel that then ran on the emulator of that arch.
std::vector<results::CheckRow> without_emulated_kernels(std::vector<results::CheckRow> rows,
                                                        const JobResults& found);

}  // namespace kg::job
