// The tunable "early": whether a launch may overlap the end of the kernel before it.
#pragma once

#include <kernelgate/gpu.hpp>

namespace kg::gpu {

inline void require_early_start(const Call& call) {
  if (call.config("early") != 0 && !can_start_early(call.device()))
    throw Unsupported("an early start needs CUDA 12.3 and sm_90");
}

/// For a kernel that calls await_previous_kernel.
inline Grid early_if_chosen(const Call& call, Grid grid) {
  grid.early = call.config("early") != 0;
  return grid;
}

}  // namespace kg::gpu
