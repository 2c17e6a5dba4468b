// Kernels that race. A comment marks the line that the finding must name. They build for a GPU as well.
#include "probe.cuh"

namespace {

PROBE(every_lane_stores, 4, 256) {
  __shared__ float sums[8];
  sums[t / warpSize] = wave_sum(b.in[i]) + t;  // every_lane_stores: race
  __syncthreads();
  b.out[i] = sums[0];
}

PROBE(missing_barrier, 4, 256) {
  __shared__ float tile[256];
  tile[t] = b.in[i];  // missing_barrier: race
  b.out[i] = tile[255 - t];
}

__device__ float block_sum(float value, float* scratch) {
  value = wave_sum(value);
  if (threadIdx.x % warpSize == 0) scratch[threadIdx.x / warpSize] = value;  // reused_scratch: race
  __syncthreads();
  float total = 0;
  for (unsigned wave = 0; wave < blockDim.x / warpSize; ++wave) total += scratch[wave];
  return total;
}

PROBE(reused_scratch, 4, 256) {
  __shared__ float scratch[8];
  const float first = block_sum(b.in[i], scratch);
  b.out[i] = block_sum(first + b.in[i], scratch);
}

PROBE(assumes_lockstep, 32, 32) {
  __shared__ volatile float tile[64];
  tile[t] = b.in[i];
  tile[t + 32] = 0;
  __syncthreads();
  for (int by = 16; by > 0; by /= 2) tile[t] = tile[t] + tile[t + by];  // assumes_lockstep: race
  __syncthreads();
  b.out[i] = tile[0];
}

PROBE(shuffle_is_no_fence, 32, 32) {
  __shared__ float tile[32];
  tile[t] = b.in[i];  // shuffle_is_no_fence: race
  const float other = __shfl_xor_sync(0xFFFFFFFF, b.in[i], 1);
  b.out[i] = other + tile[t ^ 1];
}

PROBE(half_synced, 32, 32) {
  __shared__ float tile[32];
  tile[t] = b.in[i];  // half_synced: race
  __syncwarp(t < 16 ? 0xFFFFU : 0xFFFF0000U);
  b.out[i] = tile[t ^ 16];
}

PROBE(reads_during_atomics, 4, 256) {
  __shared__ int bins[8];
  if (t < 8) bins[t] = 0;
  __syncthreads();
  atomicAdd(&bins[t % 7], 1);  // reads_during_atomics: race
  b.out[i] = static_cast<float>(bins[t % 8]);
}

PROBE(blocks_overlap, 4, 256) {
  b.out[i] = b.in[i];
  if (t == 0) b.work[0] = b.in[i];  // blocks_overlap: race
}

PROBE(zeroes_its_own_total, 4, 256) {
  if (i == 0) b.zeros[0] = 0;  // zeroes_its_own_total: race
  __syncthreads();
  atomicAdd(b.zeros, 1);
  b.out[i] = 0;
}

template <class Fence>
__device__ __forceinline__ bool is_last_block(Buffers b, Fence fence) {
  __shared__ bool last;
  if (threadIdx.x == 0) {
    fence();
    last = atomicAdd(b.zeros, 1) == static_cast<int>(gridDim.x) - 1;
  }
  __syncthreads();
  return last;
}

PROBE(last_block_unfenced, 4, 256) {
  volatile float* parts = b.work;
  if (t == 0) parts[blockIdx.x] = b.in[i];  // last_block_unfenced: race
  b.out[i] = is_last_block(b, [] {}) ? parts[t % 4] : 0.0F;
}

PROBE(last_block_narrow_fence, 4, 256) {
  if (t == 0) b.work[blockIdx.x] = b.in[i];  // last_block_narrow_fence: race
  b.out[i] = is_last_block(b, [] { __threadfence_block(); }) ? b.work[t % 4] : 0.0F;
}

PROBE(fenced_by_another_thread, 4, 256) {
  if (t == 200) b.work[blockIdx.x] = b.in[i];  // fenced_by_another_thread: race
  b.out[i] = is_last_block(b, [] { __threadfence(); }) ? b.work[t % 4] : 0.0F;
}

PROBE(block_scope_atomic, 4, 256) {
  atomicAdd_block(b.zeros, 1);  // block_scope_atomic: race
  b.out[i] = 0;
}

/// Long enough to be spread over the cores, with one race near its end.
PROBE(late_race, b.count / 256, 256) {
  b.out[i] = b.in[i];
  if (i == b.count - 5000 || i == b.count - 90000) b.work[7] = i;  // late_race: race
}

}  // namespace
