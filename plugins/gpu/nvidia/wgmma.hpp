// Hopper's matrix instruction, which four waves issue together on operands in shared memory. sm_90a only.
#pragma once

#include "gpu/nvidia/mma.hpp"

namespace kg::nvidia {

/// A thread's share of a 64 x N tile of sums.
template <int N>
using Accumulators = float[N / 2];

/// Describes rows of 128 bytes under the 128-byte swizzle, whose groups of 8 rows start at multiples of 1024.
/// A turned operand has a slab of such rows for each 64 of N, and they lie `slab_bytes` apart.
__device__ __forceinline__ std::uint64_t operand_at(unsigned address, unsigned slab_bytes = 16) {
  constexpr std::uint64_t kGroupStride = 1024 >> 4;
  constexpr std::uint64_t kSwizzle128 = 1;
  return (address & 0x3FFFF) >> 4 | std::uint64_t{slab_bytes >> 4} << 16 | kGroupStride << 32 |
         kSwizzle128 << 62;
}

__device__ __forceinline__ void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most `Pending` committed groups are unfinished.
template <int Pending>
__device__ __forceinline__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Keeps the compiler from moving a use of the sums across this point, since it cannot see them change.
template <int Count>
__device__ __forceinline__ void pin(float (&sums)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

template <int Count>
__device__ __forceinline__ void pin(unsigned (&words)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+r"(words[i])::"memory");
}

/// Waits for all that has been started on these sums.
template <int Count>
__device__ __forceinline__ void wgmma_finish(float (&sums)[Count]) {
  wgmma_commit();
  wgmma_wait<0>();
  pin(sums);
}

/// The number of the thread's group of four waves. The shuffle shows the compiler that it is uniform.
__device__ __forceinline__ int warp_group() { return gpu::shuffle(static_cast<int>(threadIdx.x) / 128, 0); }

/// In a block of three groups, one that only copies hands its registers to the other two.
__device__ __forceinline__ void give_up_registers() { asm volatile("setmaxnreg.dec.sync.aligned.u32 40;"); }
__device__ __forceinline__ void take_more_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
}

// The instruction names each register, and an asm statement cannot take an array.
// clang-format off
#define KG_SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define KG_SUMS_16(i) KG_SUMS_4(i), KG_SUMS_4(i + 4), KG_SUMS_4(i + 8), KG_SUMS_4(i + 12)
#define KG_SUMS_32(i) KG_SUMS_16(i), KG_SUMS_16(i + 16)
#define KG_TEN(t) ",%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9"
#define KG_FIRST_30 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" KG_TEN(1) KG_TEN(2)
#define KG_FIRST_60 KG_FIRST_30 KG_TEN(3) KG_TEN(4) KG_TEN(5)
#define KG_FIRST_120 KG_FIRST_60 KG_TEN(6) KG_TEN(7) KG_TEN(8) KG_TEN(9) KG_TEN(10) KG_TEN(11)
// FORM gets N, the text of the sums, the names of the five operands that follow them, and the sums.
#define KG_BY_WIDTH(FORM, type)                                                                          \
  if constexpr (N == 64) {                                                                               \
    FORM(type, "64", " {" KG_FIRST_30 ",%30,%31}, ", "%32", "%33", "%34", "%35", "%36", KG_SUMS_32(0));  \
  } else if constexpr (N == 128) {                                                                       \
    FORM(type, "128", " {" KG_FIRST_60 ",%60,%61,%62,%63}, ", "%64", "%65", "%66", "%67", "%68",         \
         KG_SUMS_32(0), KG_SUMS_32(32));                                                                 \
  } else {                                                                                               \
    static_assert(N == 256);                                                                             \
    FORM(type, "256", " {" KG_FIRST_120 ",%120,%121,%122,%123,%124,%125,%126,%127}, ", "%128", "%129",   \
         "%130", "%131", "%132", KG_SUMS_32(0), KG_SUMS_32(32), KG_SUMS_32(64), KG_SUMS_32(96));         \
  }
#define KG_WGMMA(n, k, type) "wgmma.mma_async.sync.aligned.m64n" n k ".f32." type "." type
#define KG_FROM_MEMORY(type, n, all, p, q, r, s, t, ...)                                                 \
  asm volatile(KG_WGMMA(n, "k16", type) all p ", " q ", " r ", 1, 1, 0, 0;"                              \
               : __VA_ARGS__ : "l"(a), "l"(b), "n"(int{Adds}))
#define KG_OF_FP8(type, n, all, p, q, r, s, t, ...)                                                      \
  asm volatile(KG_WGMMA(n, "k32", type) all p ", " q ", " r ", 1, 1;"                                    \
               : __VA_ARGS__ : "l"(a), "l"(b), "n"(int{Adds}))
#define KG_TURNED(type, n, all, p, q, r, s, t, ...)                                                      \
  asm volatile(KG_WGMMA(n, "k16", type) all "{" p "," q "," r "," s "}, " t ", 1, 1, 1, 1;"              \
               : __VA_ARGS__ : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b))
// clang-format on

/// Starts sums += A B^T, where A is 64 x 16 and B is N x 16. Without `Adds`, the product replaces the sums.
template <class T, int N, bool Adds = true>
__device__ __forceinline__ void wgmma(Accumulators<N>& sums, std::uint64_t a, std::uint64_t b) {
  if constexpr (std::is_same_v<T, gpu::Half>) {
    KG_BY_WIDTH(KG_FROM_MEMORY, "f16")
  } else {
    KG_BY_WIDTH(KG_FROM_MEMORY, "bf16")
  }
}

/// The same for e4m3, of which it takes 32 along k.
template <int N, bool Adds = true>
__device__ __forceinline__ void wgmma_fp8(Accumulators<N>& sums, std::uint64_t a, std::uint64_t b) {
  KG_BY_WIDTH(KG_OF_FP8, "e4m3")
}

/// Starts sums += A B, where A is in registers and B is 16 x N.
template <class T, int N>
__device__ __forceinline__ void wgmma_turned(Accumulators<N>& sums, const unsigned (&a)[4], std::uint64_t b) {
  if constexpr (std::is_same_v<T, gpu::Half>) {
    KG_BY_WIDTH(KG_TURNED, "f16")
  } else {
    KG_BY_WIDTH(KG_TURNED, "bf16")
  }
}

}  // namespace kg::nvidia
