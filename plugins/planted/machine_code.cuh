// reduce of int32 for AMD GPUs, written close to the machine. Its mistakes show only in the compiled code.
#pragma once

#include <algorithm>

#include "planted.cuh"

#if defined(KG_TARGET_AMD)

#if defined(__GFX12__)
#define PLANTED_WAIT_FOR_LOADS "s_wait_loadcnt 0"
#else
#define PLANTED_WAIT_FOR_LOADS "s_waitcnt vmcnt(0)"
#endif
#define PLANTED_ADD_LANE(order) \
  "v_mov_b32_dpp %1, %0 quad_perm:" order " row_mask:0xf bank_mask:0xf\n v_add3_u32 %0, %0, %1, 0\n"

namespace kg::gpu::planted {

/// So much that a processor holds one block, or two on the archs with the most shared memory.
inline constexpr int kTileBytes = 60 << 10;

/// The compiler does not know that assembly loads, so it adds no wait of its own.
template <Mistake M>
__device__ unsigned load_word(const unsigned* from) {
  unsigned word = 0;
  if constexpr (M == kUseBeforeWait) {
    asm volatile("global_load_dword %0, %1, off" : "=&v"(word) : "v"(from) : "memory");
  } else {
    asm volatile("global_load_dword %0, %1, off\n" PLANTED_WAIT_FOR_LOADS
                 : "=&v"(word)
                 : "v"(from)
                 : "memory");
  }
  return word;
}

/// The sum over each four lanes. On CDNA, DPP may read a register only two wait states after it was written.
template <Mistake M>
__device__ unsigned quad_sum(unsigned value) {
  unsigned other = 0;
  if constexpr (M == kDppTooSoon) {
    asm volatile("s_nop 1\n" PLANTED_ADD_LANE("[1,0,3,2]") PLANTED_ADD_LANE("[2,3,0,1]")
                 : "+v"(value), "+v"(other));
  } else {
    asm volatile("s_nop 1\n" PLANTED_ADD_LANE("[1,0,3,2]") "s_nop 1\n" PLANTED_ADD_LANE("[2,3,0,1]")
                 : "+v"(value), "+v"(other));
  }
  return value;
}

/// Adds the value to an accumulator that the assembly keeps in a register of its own choice.
template <Mistake M>
__device__ unsigned accumulated(unsigned value) {
  if constexpr (M == kAccumulatorNotCleared) {
    asm volatile("v_add3_u32 %0, %0, v40, 0" : "+v"(value) : : "v40");
  } else {
    asm volatile("v_mov_b32 v40, 0\n v_add3_u32 %0, %0, v40, 0" : "+v"(value) : : "v40");
  }
  return value;
}

template <Mistake M>
__device__ unsigned block_total(unsigned value) {
  auto* const sums = dynamic_shared<unsigned>();
  value = quad_sum<M>(value);
  for (int flip = 4; flip < wave_size(); flip *= 2) value += shuffle_xor(value, flip);
  if (lane() == 0) sums[wave_index()] = accumulated<M>(value);
  if constexpr (M == kBareBarrier) {
    __builtin_amdgcn_s_barrier();
  } else {
    __syncthreads();
  }
  unsigned total = 0;
  for (int wave = 0; wave < kThreads / wave_size(); ++wave) total += sums[wave];
  return total;
}

/// One thread of each block calls this. What it stored before is then visible to the others.
template <Mistake M>
__device__ void meet_other_blocks(unsigned* arrived) {
#if defined(__gfx942__) || defined(__gfx950__)
  // Each die has its own L2 cache, so a store that is complete may still be out of the other dies' sight.
  constexpr bool kOnlyWaits = M == kNoWriteBack;
#else
  constexpr bool kOnlyWaits = false;
#endif
  if constexpr (kOnlyWaits) {
    asm volatile(PLANTED_WAIT_FOR_LOADS : : : "memory");  // On these archs it covers stores too.
  } else {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  }
  atomicAdd(arrived, 1U);
  while (__hip_atomic_load(arrived, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) < gridDim.x) {
    __builtin_amdgcn_s_sleep(1);
  }
  if constexpr (M == kNoInvalidate) {
    asm volatile("" : : : "memory");
  } else {
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  }
}

template <Mistake M>
__global__ void sum_in_one_pass(const unsigned* x, std::int64_t n, unsigned* arrived, unsigned* totals,
                                unsigned* y) {
  unsigned sum = 0;
  for (std::int64_t i = thread_index(); i < n; i += std::int64_t{gridDim.x} * kThreads)
    sum += load_word<M>(x + i);
  sum = block_total<M>(sum);
  if (threadIdx.x != 0) return;
  totals[blockIdx.x] = sum;
  meet_other_blocks<M>(arrived);
  if (blockIdx.x != 0) return;
  for (unsigned block = 1; block < gridDim.x; ++block) sum += totals[block];
  *y = sum;
}

template <Mistake M>
std::int64_t blocks_for(const Call& call) {
  // Eight blocks of this size fit on a processor by their threads, but not by their shared memory.
  const std::int64_t resident = std::int64_t{call.device().processors} * (M == kNotAllResident ? 8 : 1);
  return std::clamp<std::int64_t>(ceil_div(call.tensor("x").count(), kThreads), 1, resident);
}

template <Mistake M>
void add_one_pass_sum(const char* variant) {
  const auto run = [](const Call& call) {
    const Tensor x = call.tensor("x");
    auto* const arrived = call.workspace<unsigned>();
    set_bytes(arrived, 0, sizeof *arrived, call.stream());
    launch(sum_in_one_pass<M>, {blocks_for<M>(call), kThreads, kTileBytes}, call.stream(), x.data<unsigned>(),
           x.count(), arrived, arrived + 1, call.tensor("y").data<unsigned>());
  };
  add("reduce", variant, run)
      .only("dtype", {"i32"})
      .only("operation", {"sum"})
      .workspace(
          [](const Call& call) -> std::size_t { return (1 + blocks_for<M>(call)) * sizeof(unsigned); });
}

inline void add_machine_code_bugs() {
  add_one_pass_sum<kNone>("machine-code-twin");
  add_one_pass_sum<kUseBeforeWait>("use-before-wait");
  add_one_pass_sum<kBareBarrier>("bare-barrier");
  add_one_pass_sum<kNoInvalidate>("no-invalidate");
  add_one_pass_sum<kNoWriteBack>("no-write-back");
  add_one_pass_sum<kDppTooSoon>("dpp-too-soon");
  add_one_pass_sum<kAccumulatorNotCleared>("accumulator-not-cleared");
  add_one_pass_sum<kNotAllResident>("not-all-resident");
}

}  // namespace kg::gpu::planted

#endif
