// The device's made-up time. Events and the clocks that kernels read share it, so that they agree.
#pragma once

#include <atomic>
#include <cstdint>

namespace kg::device {

/// In nanoseconds. Work advances it, and so must each read by a kernel, since a kernel may wait for it.
inline std::atomic<std::uint64_t> made_up_clock = 0;

}  // namespace kg::device
