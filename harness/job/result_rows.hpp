// A job's results as the rows of its files, with their caveats.
#pragma once

#include "job/job.hpp"
#include "verdict/caveats.hpp"

namespace kg::job {

/// A row for each kernel and arch that was only compiled, or does not compile.
std::vector<results::CheckRow> compile_rows(const Job& job, const JobResults& found);
/// Those, a row for each case, and one for each reason why the job has no verdict.
std::vector<results::CheckRow> check_rows(const Job& job, const JobResults& found);
/// In the order of their runs.
std::vector<results::TimingRow> timing_rows(const JobResults& found);

/// Every caveat of those rows, once.
std::vector<verdict::SharedCaveat> shared_caveats(const Job& job, const JobResults& found);

results::Caveat caveat_of(const cases::Leeway& leeway);

}  // namespace kg::job
