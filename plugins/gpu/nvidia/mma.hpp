// The matrix instruction of one wave, from sm_80 on. Below that it compiles to nothing.
#pragma once

#include <algorithm>
#include <kernelgate/gpu.hpp>

namespace kg::nvidia {

/// There the tensor cores have faster instructions, which no kernel of this build uses.
#if defined(KG_WITH_SM90A)
inline constexpr const char* kArchsBeyondMma = "sm_10?|sm_11?";
#else
inline constexpr const char* kArchsBeyondMma = "sm_90|sm_10?|sm_11?";
#endif

/// A build for older archs alone reaches a newer GPU as PTX in which the kernel is empty.
[[maybe_unused]] static void require_mma(const Call&) {
  if (std::max({__CUDA_ARCH_LIST__}) < 800) throw Unsupported("this build has no arch from sm_80 on");
}

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Four 8 x 8 matrices, whose rows lanes 0-7, 8-15, 16-23 and 24-31 point to.
__device__ __forceinline__ void load_fragments(unsigned (&to)[4], unsigned from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(from)
               : "memory");
#endif
}

/// Four sums += A B^T, where A is 16 x 16 and B is 8 x 16, each spread over the lanes as PTX lays down.
template <class T>
__device__ __forceinline__ void mma(float* sums, const unsigned (&a)[4], unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
#define KG_MMA(type)                                                        \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type       \
               ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (std::is_same_v<T, gpu::Half>) {
    KG_MMA("f16");
  } else {
    KG_MMA("bf16");
  }
#undef KG_MMA
#endif
}

}  // namespace kg::nvidia
