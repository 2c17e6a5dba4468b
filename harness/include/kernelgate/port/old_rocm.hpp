// Forced in front of a user's source on ROCm 5 and 6: the wave functions of current ROCm, with its rule that
// a mask has 64 bits. They are templates, so a source's own fallback is preferred.
#pragma once

#include <hip/hip_runtime.h>

#define KG_REQUIRE_WIDE(Mask) static_assert(sizeof(Mask) == 8, "ROCm takes only a 64-bit lane mask")

template <class Mask = unsigned long long>
__device__ void __syncwarp(Mask = ~0ULL) {
  KG_REQUIRE_WIDE(Mask);
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR < 602

// Lanes of an AMD wave run in step, so a mask only limits what a vote counts.
#define KG_SYNC_SHUFFLE(name)                                               \
  template <class Mask, class T>                                            \
  __device__ T name##_sync(Mask, T value, int lane, int width = warpSize) { \
    KG_REQUIRE_WIDE(Mask);                                                  \
    int words[(sizeof(T) + 3) / 4] = {};                                    \
    __builtin_memcpy(words, &value, sizeof value);                          \
    for (int& word : words) word = name(word, lane, width);                 \
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);      \
    return value;                                                           \
  }
KG_SYNC_SHUFFLE(__shfl)
KG_SYNC_SHUFFLE(__shfl_up)
KG_SYNC_SHUFFLE(__shfl_down)
KG_SYNC_SHUFFLE(__shfl_xor)
#undef KG_SYNC_SHUFFLE

template <class = void>
__device__ unsigned long long __activemask() {
  return __ballot(1);
}

template <class Mask>
__device__ unsigned long long __ballot_sync(Mask mask, int predicate) {
  KG_REQUIRE_WIDE(Mask);
  return __ballot(predicate) & mask;
}

template <class Mask>
__device__ int __any_sync(Mask mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}

template <class Mask>
__device__ int __all_sync(Mask mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}

#endif

#if HIP_VERSION_MAJOR < 6

struct __half;

#define KG_HALF_EXTREME(name, function)                                         \
  template <class Half, class = std::enable_if_t<std::is_same_v<Half, __half>>> \
  __device__ Half name(Half a, Half b) {                                        \
    return Half(function(static_cast<float>(a), static_cast<float>(b)));        \
  }
KG_HALF_EXTREME(__hmax, fmaxf)
KG_HALF_EXTREME(__hmin, fminf)
#undef KG_HALF_EXTREME

#endif
