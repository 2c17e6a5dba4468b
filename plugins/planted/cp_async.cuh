// reduce of int32 for NVIDIA GPUs, through two stages of shared memory that cp.async fills.
#pragma once

#include "planted.cuh"

#if defined(__NVCC__)

#include <cuda_pipeline.h>

namespace kg::gpu::planted {

template <Mistake M>
__global__ void sum_in_stages(const unsigned* x, std::int64_t n, unsigned* y) {
  __shared__ unsigned stages[2][kThreads];
  const auto fetch = [&](std::int64_t first, int stage) {
    if (first + threadIdx.x < n)
      __pipeline_memcpy_async(&stages[stage][threadIdx.x], x + first + threadIdx.x, sizeof *x);
    __pipeline_commit();
  };
  const unsigned neighbour = (threadIdx.x + 32) % kThreads;
  unsigned sum = 0;
  fetch(0, 0);
  for (std::int64_t first = 0, stage = 0; first < n; first += kThreads, stage ^= 1) {
    fetch(first + kThreads, stage ^ 1);
    if (M == kCopyWithoutBarrier) __syncthreads();
    __pipeline_wait_prior(M == kCopyNotAwaited ? 2 : 1);
    if (M != kCopyWithoutBarrier) __syncthreads();
    if (first + neighbour < n) sum += stages[stage][neighbour];
    __syncthreads();
  }
  atomicAdd(y, sum);
}

template <Mistake M>
void add_staged_sum(const char* variant) {
  const auto run = [](const Call& call) {
    const Tensor x = call.tensor("x");
    auto* const y = call.tensor("y").data<unsigned>();
    set_bytes(y, 0, sizeof *y, call.stream());
    launch(sum_in_stages<M>, {1, kThreads}, call.stream(), x.data<unsigned>(), x.count(), y);
  };
  add("reduce", variant, run).only("dtype", {"i32"}).only("operation", {"sum"});
}

inline void add_cp_async_bugs() {
  add_staged_sum<kNone>("cp-async-twin");
  add_staged_sum<kCopyNotAwaited>("cp-async-not-awaited");
  add_staged_sum<kCopyWithoutBarrier>("cp-async-no-barrier");
}

}  // namespace kg::gpu::planted

#endif
