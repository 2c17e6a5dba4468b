// Serves only where ROCm is too old to have this header: bfloat16 by way of float.
#pragma once

#include <hip/hip_runtime.h>

#define KG_BOTH __host__ __device__ inline

struct __hip_bfloat16_raw {
  unsigned short x;
};

struct __hip_bfloat16 {
  __hip_bfloat16() = default;
  KG_BOTH constexpr __hip_bfloat16(__hip_bfloat16_raw raw) : data(raw.x) {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  KG_BOTH __hip_bfloat16(Number number) {
    const auto value = static_cast<float>(number);
    const auto bits = __builtin_bit_cast(unsigned, value);
    data = value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
  KG_BOTH operator float() const { return __builtin_bit_cast(float, static_cast<unsigned>(data) << 16); }
  KG_BOTH operator __hip_bfloat16_raw() const { return {data}; }

  unsigned short data;
};

struct alignas(4) __hip_bfloat162 {
  __hip_bfloat162() = default;
  KG_BOTH __hip_bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) : x(low), y(high) {}

  __hip_bfloat16 x, y;
};

KG_BOTH float __bfloat162float(__hip_bfloat16 a) { return a; }
KG_BOTH __hip_bfloat16 __float2bfloat16(float a) { return a; }
KG_BOTH __hip_bfloat16 __double2bfloat16(double a) { return a; }
KG_BOTH float2 __bfloat1622float2(__hip_bfloat162 a) { return float2(a.x, a.y); }
KG_BOTH __hip_bfloat162 __float22bfloat162_rn(float2 a) { return {a.x, a.y}; }
KG_BOTH __hip_bfloat162 __floats2bfloat162_rn(float low, float high) { return {low, high}; }
KG_BOTH __hip_bfloat162 __float2bfloat162_rn(float a) { return {a, a}; }
KG_BOTH __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 a) { return {a, a}; }
KG_BOTH __hip_bfloat162 __halves2bfloat162(__hip_bfloat16 low, __hip_bfloat16 high) { return {low, high}; }
KG_BOTH __hip_bfloat16 __low2bfloat16(__hip_bfloat162 a) { return a.x; }
KG_BOTH __hip_bfloat16 __high2bfloat16(__hip_bfloat162 a) { return a.y; }
KG_BOTH __hip_bfloat162 __low2bfloat162(__hip_bfloat162 a) { return {a.x, a.x}; }
KG_BOTH __hip_bfloat162 __high2bfloat162(__hip_bfloat162 a) { return {a.y, a.y}; }
KG_BOTH float __low2float(__hip_bfloat162 a) { return a.x; }
KG_BOTH float __high2float(__hip_bfloat162 a) { return a.y; }
KG_BOTH unsigned short __bfloat16_as_ushort(__hip_bfloat16 a) { return a.data; }
KG_BOTH short __bfloat16_as_short(__hip_bfloat16 a) { return static_cast<short>(a.data); }
KG_BOTH __hip_bfloat16 __ushort_as_bfloat16(unsigned short bits) { return __hip_bfloat16_raw{bits}; }
KG_BOTH __hip_bfloat16 __short_as_bfloat16(short bits) { return __ushort_as_bfloat16(bits); }

#define KG_BINARY(name, pair_name, result)                                  \
  KG_BOTH __hip_bfloat16 name(__hip_bfloat16 left, __hip_bfloat16 right) {  \
    const float a = left, b = right;                                        \
    return result;                                                          \
  }                                                                         \
  KG_BOTH __hip_bfloat162 pair_name(__hip_bfloat162 a, __hip_bfloat162 b) { \
    return {name(a.x, b.x), name(a.y, b.y)};                                \
  }
#define KG_ARITHMETIC(name, pair_name, op)                                                              \
  KG_BINARY(name, pair_name, a op b)                                                                    \
  KG_BINARY(operator op, operator op, a op b)                                                           \
  KG_BOTH __hip_bfloat16& operator op## = (__hip_bfloat16 & a, __hip_bfloat16 b) { return a = a op b; } \
  KG_BOTH __hip_bfloat162& operator op## = (__hip_bfloat162 & a, __hip_bfloat162 b) { return a = a op b; }
#define KG_COMPARISON(name, op)                            \
  KG_BOTH bool name(__hip_bfloat16 a, __hip_bfloat16 b) {  \
    return static_cast<float>(a) op static_cast<float>(b); \
  }
#define KG_UNARY(name, pair_name, result)                       \
  __device__ inline __hip_bfloat16 name(__hip_bfloat16 value) { \
    const float a = value;                                      \
    return result;                                              \
  }                                                             \
  __device__ inline __hip_bfloat162 pair_name(__hip_bfloat162 a) { return {name(a.x), name(a.y)}; }

KG_ARITHMETIC(__hadd, __hadd2, +)
KG_ARITHMETIC(__hsub, __hsub2, -)
KG_ARITHMETIC(__hmul, __hmul2, *)
KG_ARITHMETIC(__hdiv, __h2div, /)
KG_BINARY(__hmax, __hmax2, __builtin_fmaxf(a, b))
KG_BINARY(__hmin, __hmin2, __builtin_fminf(a, b))
KG_COMPARISON(__heq, ==)
KG_COMPARISON(__hne, !=)
KG_COMPARISON(__hlt, <)
KG_COMPARISON(__hle, <=)
KG_COMPARISON(__hgt, >)
KG_COMPARISON(__hge, >=)
KG_UNARY(__hneg, __hneg2, -a)
KG_UNARY(operator-, operator-, -a)
KG_UNARY(__habs, __habs2, fabsf(a))
KG_UNARY(hexp, h2exp, expf(a))
KG_UNARY(hlog, h2log, logf(a))
KG_UNARY(hrcp, h2rcp, 1 / a)
KG_UNARY(hsqrt, h2sqrt, sqrtf(a))
KG_UNARY(hrsqrt, h2rsqrt, rsqrtf(a))

KG_BOTH __hip_bfloat16 __hfma(__hip_bfloat16 a, __hip_bfloat16 b, __hip_bfloat16 c) {
  return __builtin_fmaf(a, b, c);
}
KG_BOTH __hip_bfloat162 __hfma2(__hip_bfloat162 a, __hip_bfloat162 b, __hip_bfloat162 c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

#undef KG_UNARY
#undef KG_COMPARISON
#undef KG_ARITHMETIC
#undef KG_BINARY
#undef KG_BOTH
