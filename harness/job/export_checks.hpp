// Checks the tuner's choices on the other shapes that an exported header would give them for.
#pragma once

#include "job/job.hpp"

namespace kg::job {

/// The shapes that a chosen configuration may be used for.
enum class ShapesServed : std::uint8_t {
  kAnyShape,  ///< It passed every case that the kernel takes.
  kOwnShape,  ///< It does not run on some case that the kernel takes.
  kNoShape    ///< It is wrong on some case.
};

struct CheckedChoice {
  results::TuningRow row;
  ShapesServed reach;
};

/// Checks each configuration that the job chose, or found stored, on all its kernel's cases of the job's
/// level and on the timed ones, whatever the job's filters. A wrong result is added to `found`.
std::vector<CheckedChoice> check_choices(Job& job, JobResults& found);

}  // namespace kg::job
