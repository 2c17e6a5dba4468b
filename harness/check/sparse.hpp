// Cases whose rows lie so far apart that their buffers are nearly all padding.
#pragma once

#include "check/placement.hpp"

namespace kg::check {

/// The memory that the case takes if only the surroundings of its rows are touched. Nothing if it must be
/// held whole: it is not sparse, or the device could not tell of a write to the padding that is left out.
std::optional<std::int64_t> sparse_bytes(const loader::Device& device, const cases::Problem& problem);

/// Bytes of the device's memory.
struct ByteRange {
  char* start = nullptr;
  std::int64_t bytes = 0;
};

/// The parts of a buffer's window that are given sentinels, and are compared after the call. That is the
/// whole window, unless the case is sparse.
std::vector<ByteRange> guarded_ranges(const loader::Device& device, const cases::Problem& problem,
                                      std::size_t buffer, const Region& region);

}  // namespace kg::check
