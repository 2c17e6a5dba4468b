// Kernels with one fault each, other than a race. A comment marks the line that the finding must name.
#include <mma.h>

#include "probe.cuh"

namespace {

PROBE(past_the_end, 4, 256) {
  b.out[i + 1] = b.in[i];  // past_the_end: bounds
}

PROBE(before_the_start, 4, 256) {
  b.out[i] = __ldg(&b.in[i - 1]);  // before_the_start: bounds
}

PROBE(wild_pointer, 4, 256) {
  b.out[static_cast<long>(b.in[i]) << 40] = 1;  // wild_pointer: bounds
}

PROBE(writes_input, 4, 256) {
  b.in[i] = 0;  // writes_input: bounds
}

PROBE(shared_overrun, 4, 256) {
  __shared__ float first[256], second[256];
  second[t] = 0;
  first[t + b.zeros[0] + 1] = 1;  // shared_overrun: bounds
}

PROBE_WITH_SHARED(dynamic_overrun, 4, 256, 1020) {
  kg::gpu::dynamic_shared<float>()[t] = 1;  // dynamic_overrun: bounds
}

PROBE(heap_overrun, 4, 16) {
  auto* own = static_cast<float*>(malloc(16));
  own[b.zeros[0] + 4] = 1;  // heap_overrun: bounds
}

PROBE(heap_unwritten, 4, 16) {
  auto* own = new float[4];
  b.out[i] = own[b.zeros[0]];  // heap_unwritten: uninitialised
  delete[] own;
}

PROBE(heap_after_free, 1, 1) {
  auto* own = static_cast<float*>(malloc(16));
  for (int pass = b.zeros[0]; pass < 2; ++pass) {
    own[pass] = 1;  // heap_after_free: bounds
    free(own);      // NOLINT(clang-analyzer-unix.Malloc)
  }
}

PROBE(heap_freed_twice, 1, 2) {
  __shared__ void* memory;
  if (t == 0) memory = malloc(16);
  __syncthreads();
  free(memory);  // heap_freed_twice: bounds
}

struct Record {
  float fields[11];
};

PROBE(struct_copy_overrun, 1, 94) {
  auto *to = reinterpret_cast<Record*>(b.out), *from = reinterpret_cast<Record*>(b.in);
  to[t] = from[t % 2];  // struct_copy_overrun: bounds
}

PROBE(memcpy_overrun, 1, 86) {
  memcpy(b.out + 12 * t, b.in, 12 * sizeof(float));  // memcpy_overrun: bounds
}

PROBE(loop_overrun, 1, 1) {
  for (int j = 0; j <= b.count; ++j) b.out[j] = 0;  // loop_overrun: bounds
}

PROBE(misaligned_load, 1, 128) {
  const float4 four = *reinterpret_cast<const float4*>(b.in + 4 * t + 2);  // misaligned_load: alignment
  b.out[t] = four.x + four.y + four.z + four.w;
}

PROBE(misaligned_store, 1, 128) {
  *reinterpret_cast<float4*>(b.out + 4 * t + 1) = make_float4(1, 2, 3, 4);  // misaligned_store: alignment
}

PROBE(misaligned_copy, 1, 128) {
  reinterpret_cast<uint4*>(b.out + 2)[t] = reinterpret_cast<uint4*>(b.in)[t];  // misaligned_copy: alignment
}

PROBE(unwritten_shared, 4, 256) {
  __shared__ float sums[32];
  if (t % 32 == 0) sums[t / 32] = b.in[i];
  __syncthreads();
  b.out[i] = sums[t % 32];  // unwritten_shared: uninitialised
}

PROBE(adds_to_output, 4, 256) {
  b.out[i] += b.in[i];  // adds_to_output: uninitialised
}

PROBE(assumes_zero_workspace, 4, 256) {
  atomicAdd(b.work, 1.0F);  // assumes_zero_workspace: uninitialised
}

__device__ void step_together() {
  __syncthreads();  // uneven_trips: barrier
}

PROBE(uneven_trips, 4, 256) {
  for (int j = t; j < 384; j += 256) step_together();
  step_together();
}

PROBE(barrier_in_each_branch, 4, 256) {
  // clang-format off
  if (t < 128) { __syncthreads(); } else { __syncthreads(); }  // barrier_in_each_branch: barrier NOLINT
  // clang-format on
}

PROBE(shuffle_in_branch, 4, 256) {
  float value = b.in[i];
  if (t % 32 < 16) value += __shfl_xor_sync(0xFFFFFFFF, value, 1);  // shuffle_in_branch: mask
  b.out[i] = value;
}

PROBE(shuffle_in_branch_then_barrier, 4, 256) {
  if (t % 32 < 16)
    b.out[i] = __shfl_xor_sync(0xFFFFFFFF, b.in[i], 1);  // shuffle_in_branch_then_barrier: mask
  __syncthreads();
}

PROBE(source_outside_mask, 4, 32) {
  if (t < 16) b.out[i] = __shfl_sync(0xFFFF, b.in[i], 20);  // source_outside_mask: mask
}

PROBE(outside_own_mask, 4, 32) {
  b.out[i] = __shfl_sync(0xFFFF, b.in[i], 0);  // outside_own_mask: mask
}

PROBE(waits_for_ever, 4, 64) {
  while (atomicAdd(b.zeros, 0) == 0) {
  }
}

PROBE(loops_over_memory, 1, 1) {
  for (int j = 0; b.in[j] >= 0;) j = (j + 1) % 64;
}

PROBE(loops_in_registers, 1, 1) {
  for (unsigned j = b.zeros[0]; j != 1;) j += 2;
}

PROBE(divides_by_zero, 4, 256) {
  b.zeros[1 + t % 2] = t / b.zeros[0];  // divides_by_zero: trap
}

PROBE(traps, 4, 256) {
  if (i == 700) __trap();  // traps: trap
}

__device__ int descend(int depth) {
  volatile char room[4096];
  room[0] = 1;
  return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

PROBE(overflows_its_stack, 1, 1) { b.out[0] = static_cast<float>(descend(b.zeros[0])); }

PROBE_WITH_SHARED(shared_adds_up, 1, 64, 12 << 10) {
  __shared__ float tile[10 << 10];
  tile[t] = 0;  // shared_adds_up: launch
}

PROBE(uses_tensor_cores, 1, 32) {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sum;
  nvcuda::wmma::fill_fragment(sum, 0.0F);  // uses_tensor_cores: unsupported
}

// Right at one width only.

PROBE(width_64, 4, 256) { b.out[i] = __shfl_xor_sync(ALL, b.in[i], 1, 64); }

PROBE(ballot_in_32_bits, 4, 256) {
  const auto even = static_cast<unsigned>(__ballot_sync(0xFFFFFFFF, t % 2 == 0));
  if (t % 2 == 0) b.out[i] = __shfl_sync(even, b.in[i], 0);
}

PROBE(block_of_32, 4, 32) { b.out[i] = wave_sum(b.in[i]); }

// Not a finding, since a correct reduction may drop such a value. It must spoil the result.
PROBE(sums_absent_lanes, 1, 20) {
  float value = b.in[i];
  for (int by = 16; by > 0; by /= 2) value += __shfl_down_sync(0xFFFFFFFF, value, by);
  if (t == 0) b.out[0] = value;
}

// Races inside device functions, for waivers to name.

namespace flags {
template <class T>
struct Flag {
  __device__ void set() const { *word = threadIdx.x; }  // races_in_helpers: race
  T* word;
};
}  // namespace flags

__device__ __forceinline__ void announce(float* word) { flags::Flag<float>{word}.set(); }

PROBE(races_in_helpers, 1, 256) {
  if (t == 0) b.work[0] = 0;
  __syncthreads();
  if (t == 100) announce(b.work);
  b.out[i] = t == 200 ? b.work[0] : 0.0F;
}

PROBE(one_caller_is_waived, 1, 256) {
  announce(b.work);
  __syncthreads();
  flags::Flag<float>{b.work + 1}.set();
  b.out[i] = 0;
}

}  // namespace
