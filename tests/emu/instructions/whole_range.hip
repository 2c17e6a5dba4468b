// Division, conversions and library functions as a user writes them. test_whole_range.py has their
// references.
#include <hip/hip_fp8.h>
#include <hip/hip_runtime.h>

#include <cstdint>

// Each thread puts its result in place of its first operand. Every element has 8 bytes, whatever its type.
#define OPERATION(name, Type, expression)                                     \
  extern "C" __global__ void name(std::uint64_t* x, const std::uint64_t* y) { \
    const unsigned index = blockIdx.x * 256 + threadIdx.x;                    \
    Type a, b;                                                                \
    __builtin_memcpy(&a, x + index, sizeof a);                                \
    __builtin_memcpy(&b, y + index, sizeof b);                                \
    const auto result = (expression);                                         \
    std::uint64_t bits = 0;                                                   \
    __builtin_memcpy(&bits, &result, sizeof result);                          \
    x[index] = bits;                                                          \
  }

using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;

#define FLOAT_DIVISION(Type)            \
  OPERATION(divide_##Type, Type, a / b) \
  OPERATION(sqrt_##Type, Type, __builtin_elementwise_sqrt(a))
FLOAT_DIVISION(f16)
FLOAT_DIVISION(f32)
FLOAT_DIVISION(f64)

#define INTEGER_DIVISION(Type)                             \
  OPERATION(divide_##Type, Type, static_cast<Type>(a / b)) \
  OPERATION(remainder_##Type, Type, static_cast<Type>(a % b))
INTEGER_DIVISION(i16)
INTEGER_DIVISION(u16)
INTEGER_DIVISION(i32)
INTEGER_DIVISION(u32)
INTEGER_DIVISION(i64)
INTEGER_DIVISION(u64)

#define CONVERSIONS(A, B)                     \
  OPERATION(A##_to_##B, A, static_cast<B>(a)) \
  OPERATION(B##_to_##A, B, static_cast<A>(a))
CONVERSIONS(f32, f16)
CONVERSIONS(f32, bf16)
CONVERSIONS(f64, f16)
CONVERSIONS(f64, f32)
CONVERSIONS(f16, i16)
CONVERSIONS(f16, u16)
CONVERSIONS(f32, i32)
CONVERSIONS(f32, u32)
CONVERSIONS(f32, i64)
CONVERSIONS(f32, u64)
CONVERSIONS(f64, i32)
CONVERSIONS(f64, u32)
CONVERSIONS(f64, i64)
CONVERSIONS(f64, u64)

// An arch with fp8 instructions has the types of one family.
#define FP8_CONVERSIONS(name, Type, kind)                                                   \
  OPERATION(f32_to_##name, f32, __hip_cvt_float_to_fp8(a, __HIP_NOSAT, kind))               \
  OPERATION(f32_saturated_to_##name, f32, __hip_cvt_float_to_fp8(a, __HIP_SATFINITE, kind)) \
  OPERATION(f16_to_##name, f16, __hip_cvt_float_to_fp8(a, __HIP_NOSAT, kind))               \
  OPERATION(name##_to_f32, Type, static_cast<f32>(a))
#if HIP_FP8_TYPE_OCP
FP8_CONVERSIONS(fp8, __hip_fp8_e4m3, __HIP_E4M3)
FP8_CONVERSIONS(bf8, __hip_fp8_e5m2, __HIP_E5M2)
#endif
#if HIP_FP8_TYPE_FNUZ
FP8_CONVERSIONS(fp8fnuz, __hip_fp8_e4m3_fnuz, __HIP_E4M3_FNUZ)
FP8_CONVERSIONS(bf8fnuz, __hip_fp8_e5m2_fnuz, __HIP_E5M2_FNUZ)
#endif

#define LIBRARY(Type)                   \
  OPERATION(exp_##Type, Type, exp(a))   \
  OPERATION(log_##Type, Type, log(a))   \
  OPERATION(sin_##Type, Type, sin(a))   \
  OPERATION(tanh_##Type, Type, tanh(a)) \
  OPERATION(erf_##Type, Type, erf(a))   \
  OPERATION(pow_##Type, Type, pow(a, b))
LIBRARY(f32)
LIBRARY(f64)
