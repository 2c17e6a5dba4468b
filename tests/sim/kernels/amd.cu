// HIP as a port writes it. Each kernel sums `in`, or copies it to `out`.
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp8.h>
#include <hip/hip_runtime.h>

#include <hipcub/hipcub.hpp>

#include "probe.cuh"

namespace {

template <class T>
__global__ void through_bfloat16(const T* from, T* to) {
  HIP_DYNAMIC_SHARED(hip_bfloat16, tile)
  tile[hipThreadIdx_x] = hip_bfloat16(from[hipThreadIdx_x]);
  const float2 twice = make_float2(tile[hipThreadIdx_x], 0) * 2;
  to[hipThreadIdx_x] = static_cast<float>(__hip_fp8_e4m3_fnuz((twice / 2).x));
}

HOST_PROBE(copy_with_all_shared_memory) {
  hipLaunchKernelGGL(through_bfloat16, dim3(1), dim3(b.count), 64 << 10, stream, b.in, b.out);
}

PROBE(copy_by_maskless_shuffles, 4, 256) {
  float value = b.in[i ^ 1];
  for (int round = 0; round < 3; ++round) {
    value = __shfl_xor(value, 1);
    if (t % 4 < 2) value = __shfl_xor(__shfl_xor(value, 1), 1);
  }
  // The lanes are together again.
  b.out[i] = __popcll(__ballot(1)) == warpSize ? value : -1;
}

PROBE(sum_by_dpp, 1, 16) {
  int sum = 0;
  for (int j = t; j < b.count; j += 16)
    sum = __builtin_amdgcn_sdot4(static_cast<int>(b.in[j]), 1, sum, false);
  sum += __builtin_amdgcn_mov_dpp(sum, 0xB1, 0xF, 0xF, true);
  sum += __builtin_amdgcn_ds_swizzle(sum, 2 << 10 | 0x1F);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x114, 0xF, 0xF, false);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x118, 0xF, 0xF, false);
  sum = __builtin_amdgcn_readlane(sum, 15);
  if (t == 0) b.out[0] = static_cast<float>(sum);
}

PROBE(sum_by_scoped_atomics, 4, 256) {
  __shared__ hipcub::BlockReduce<float, 256>::TempStorage storage;
  const float part = hipcub::BlockReduce<float, 256>(storage).Sum(b.in[i]);
  if (t != 0) return;
  b.work[blockIdx.x] = part;
  if (__hip_atomic_fetch_add(b.zeros, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT) != 3) return;
  b.out[0] = b.work[0] + b.work[1] + b.work[2] + b.work[3];
}

}  // namespace
