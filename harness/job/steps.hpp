// The steps of a job.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// Checks every planned case on every target.
JobResults check_all(Job& job);

/// Prints the names that GoogleTest gives those cases, and runs none.
void list_tests(Job& job);

/// Counts the work of each timed case on the emulated devices, after any `checked` results.
JobResults count_all(Job& job, const JobResults& checked);

/// Searches each timed case that has no stored choice, and writes the tuning file.
JobResults tune_all(Job& job);

/// Times each timed case. What `earlier` steps could not settle has been reported, and is left out.
JobResults bench_all(Job& job, const JobResults& earlier);

}  // namespace kg::job
