// Applies every intrinsic of intrinsics.inc to three words a thread. The same file runs on an NVIDIA GPU.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "probe.cuh"

namespace {

using Word = unsigned long long;

// NaNs differ in their payloads, which no kernel relies on.
__device__ Word word(float x) { return x != x ? 0x7FC00000 : __float_as_uint(x); }
__device__ Word word(double x) { return x != x ? 0x7FF8000000000000 : __double_as_longlong(x); }
__device__ Word word(__half x) { return word(__half2float(x)); }
__device__ Word word(__nv_bfloat16 x) { return word(__bfloat162float(x)); }
__device__ Word word(__half2 x) { return word(x.x) << 32 | word(x.y); }
__device__ Word word(__nv_bfloat162 x) { return word(x.x) << 32 | word(x.y); }
__device__ Word word(float2 x) { return word(x.x) << 32 | word(x.y); }
template <class T>
__device__ Word word(T x) {
  return static_cast<Word>(x);
}

/// What an atomic leaves in memory.
template <class T, class Apply>
__device__ T after(Word* cell, T start, Apply apply) {
  *reinterpret_cast<T*>(cell) = start;
  apply(reinterpret_cast<T*>(cell));
  return *reinterpret_cast<T*>(cell);
}

__global__ void apply_all(const unsigned* in, Word* out, unsigned count) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned a = in[at], b = in[count + at], c = in[2 * count + at];
  const auto i = static_cast<int>(a), j = static_cast<int>(b), k = static_cast<int>(c);
  const Word u = Word{a} << 32 | b, v = Word{b} << 32 | c;
  const auto l = static_cast<long long>(u), m = static_cast<long long>(v);
  const float x = __uint_as_float(a), y = __uint_as_float(b), z = __uint_as_float(c);
  const double d = __longlong_as_double(l), e = static_cast<double>(x) * (1 + 0x1p-30 * (b % 5));
  // Within [-pi, pi], and within (0, 8).
  const float angle = __fmul_rn(__int2float_rn(i >> 8), 0x1.92p-22F), size = fabsf(angle) * 2 + 0x1p-10F;
  const __half2 h(__ushort_as_half(a >> 16), __ushort_as_half(a)),
      g(__ushort_as_half(b >> 16), __ushort_as_half(b));
  const __half2 f(__ushort_as_half(c >> 16), __ushort_as_half(c));
  const __nv_bfloat162 p(__ushort_as_bfloat16(a >> 16), __ushort_as_bfloat16(a));
  const __nv_bfloat162 q(__ushort_as_bfloat16(b >> 16), __ushort_as_bfloat16(b));
  const __nv_bfloat162 r(__ushort_as_bfloat16(c >> 16), __ushort_as_bfloat16(c));
  const unsigned all = 0xFFFFFFFF, half_mask = threadIdx.x % 32 < 16 ? 0xFFFF : 0xFFFF0000;
  const int width = 1 << at / 32 % 6;
  int same = 0;
  Word* cell = out + at;

#define CLOSE(relative, absolute, ...) \
  *cell = word(__VA_ARGS__);           \
  cell += count;
#include "intrinsics.inc"
}

KG_KERNEL("probe", "intrinsics", [](const kg::Call& call) {
  const auto count = static_cast<unsigned>(call.tensor("in").count() / 3);
  kg::gpu::launch(apply_all, {count / 128, 128}, call.stream(), call.tensor("in").data<unsigned>(),
                  call.tensor("out").data<Word>(), count);
});

}  // namespace
