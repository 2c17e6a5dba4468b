// What a job found, for a person and for a program.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// Tables of what ran, then what did not and why, then the failures and the verdict.
std::string summary_text(const Job& job);

/// The same as one JSON document, with every case.
std::string summary_json(const Job& job);

/// The median over a case's runs.
double typical_time(const TimedCase& timed);

}  // namespace kg::job
