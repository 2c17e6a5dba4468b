// PyTorch's narrow float types. As there, each converts to and from float, and arithmetic between two of
// one type rounds back to it.
#pragma once

#include <kernelgate/torch/runtime.hpp>
#include <limits>
#include <type_traits>

namespace kg::torch_detail {

struct HalfFormat {
  using Bits = std::uint16_t;
  using Vendor = __half;
  static constexpr DType kDType = f16;
  C10_HOST_DEVICE static Bits narrow(float value) { return bit_cast<Bits>(__float2half(value)); }
  C10_HOST_DEVICE static float widen(Bits bits) { return __half2float(bit_cast<__half>(bits)); }
};

struct NoVendorType {};

struct BFloat16Format {
  using Bits = std::uint16_t;
#if defined(KG_BACKEND_HIP)
  using Vendor = NoVendorType;
#else
  using Vendor = __nv_bfloat16;
#endif
  static constexpr DType kDType = bf16;
  C10_HOST_DEVICE static Bits narrow(float value) {
    const auto bits = bit_cast<std::uint32_t>(value);
    return (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
  C10_HOST_DEVICE static float widen(Bits bits) { return bit_cast<float>(std::uint32_t{bits} << 16); }
};

template <std::uint8_t kCode>
struct Float8Format {
  using Bits = std::uint8_t;
  using Vendor = NoVendorType;
  static constexpr DType kDType{kCode, 8, 1};
  C10_HOST_DEVICE static Bits narrow(float value) { return static_cast<Bits>(encode({kCode, 8, 1}, value)); }
  C10_HOST_DEVICE static float widen(Bits bits) { return static_cast<float>(decode({kCode, 8, 1}, bits)); }
};

template <class T>
concept Builtin = std::is_arithmetic_v<T>;

template <class Format>
struct Narrow {
  typename Format::Bits x;

  struct from_bits_t {};
  C10_HOST_DEVICE static constexpr from_bits_t from_bits() { return {}; }

  Narrow() = default;
  C10_HOST_DEVICE constexpr Narrow(typename Format::Bits bits, from_bits_t) : x(bits) {}
  C10_HOST_DEVICE Narrow(float value) : x(Format::narrow(value)) {}
  C10_HOST_DEVICE Narrow(const typename Format::Vendor& value) : x(bit_cast<typename Format::Bits>(value)) {}
  C10_HOST_DEVICE operator float() const { return Format::widen(x); }
  C10_HOST_DEVICE operator typename Format::Vendor() const { return bit_cast<typename Format::Vendor>(x); }
  C10_HOST_DEVICE friend Narrow operator-(const Narrow& a) { return -Format::widen(a.x); }
};

/// With an integer the result stays narrow; with a float or a double it widens.
template <class Format, class T>
using Mixed = std::conditional_t<std::is_integral_v<T>, Narrow<Format>, T>;

#define KG_NARROW_OPERATOR(op)                                                                           \
  template <class F>                                                                                     \
  C10_HOST_DEVICE Narrow<F> operator op(const Narrow<F>& a, const Narrow<F>& b) {                        \
    return F::widen(a.x) op F::widen(b.x);                                                               \
  }                                                                                                      \
  template <class F, Builtin T>                                                                          \
  C10_HOST_DEVICE Mixed<F, T> operator op(const Narrow<F>& a, T b) {                                     \
    return F::widen(a.x) op b;                                                                           \
  }                                                                                                      \
  template <class F, Builtin T>                                                                          \
  C10_HOST_DEVICE Mixed<F, T> operator op(T a, const Narrow<F>& b) {                                     \
    return a op F::widen(b.x);                                                                           \
  }                                                                                                      \
  template <class F>                                                                                     \
  C10_HOST_DEVICE Narrow<F>& operator op## = (Narrow<F> & a, const std::type_identity_t<Narrow<F>>& b) { \
    return a = a op b;                                                                                   \
  }
KG_NARROW_OPERATOR(+)
KG_NARROW_OPERATOR(-)
KG_NARROW_OPERATOR(*)
KG_NARROW_OPERATOR(/)
#undef KG_NARROW_OPERATOR

// Without these, the vendor type's own comparisons would tie with those of float.
#define KG_NARROW_COMPARISON(op)                                             \
  template <class F>                                                         \
  C10_HOST_DEVICE bool operator op(const Narrow<F>& a, const Narrow<F>& b) { \
    return F::widen(a.x) op F::widen(b.x);                                   \
  }                                                                          \
  template <class F, Builtin T>                                              \
  C10_HOST_DEVICE bool operator op(const Narrow<F>& a, T b) {                \
    return F::widen(a.x) op b;                                               \
  }                                                                          \
  template <class F, Builtin T>                                              \
  C10_HOST_DEVICE bool operator op(T a, const Narrow<F>& b) {                \
    return a op F::widen(b.x);                                               \
  }
KG_NARROW_COMPARISON(==)
KG_NARROW_COMPARISON(!=)
KG_NARROW_COMPARISON(<)
KG_NARROW_COMPARISON(<=)
KG_NARROW_COMPARISON(>)
KG_NARROW_COMPARISON(>=)
#undef KG_NARROW_COMPARISON

}  // namespace kg::torch_detail

namespace c10 {

using Half = kg::torch_detail::Narrow<kg::torch_detail::HalfFormat>;
using BFloat16 = kg::torch_detail::Narrow<kg::torch_detail::BFloat16Format>;
using Float8_e4m3fn = kg::torch_detail::Narrow<kg::torch_detail::Float8Format<KG_FLOAT8_E4M3FN>>;
using Float8_e4m3fnuz = kg::torch_detail::Narrow<kg::torch_detail::Float8Format<KG_FLOAT8_E4M3FNUZ>>;
using Float8_e5m2 = kg::torch_detail::Narrow<kg::torch_detail::Float8Format<KG_FLOAT8_E5M2>>;

template <class T>
using opmath_type = std::conditional_t<std::is_class_v<T>, float, T>;
template <class T, bool kOnGpu>
using acc_type = std::conditional_t<std::is_integral_v<T>, std::int64_t, opmath_type<T>>;

}  // namespace c10

template <class Format>
__device__ kg::torch_detail::Narrow<Format> __ldg(const kg::torch_detail::Narrow<Format>* pointer) {
  return *pointer;
}

template <class Format>
class std::numeric_limits<kg::torch_detail::Narrow<Format>> {
  using T = kg::torch_detail::Narrow<Format>;
  using Bits = typename Format::Bits;
  static constexpr kg::FloatFormat kFormat = kg::format_of(Format::kDType);
  static constexpr int kFraction = kFormat.fraction_bits;
  static constexpr Bits kLargest = kFormat.largest, kNan = kFormat.nan, kSign = 1U << (8 * sizeof(Bits) - 1);
  static constexpr Bits kEpsilon = (1 - kFormat.least_exponent - kFraction) << kFraction;
  C10_HOST_DEVICE static constexpr T of(unsigned bits) { return {static_cast<Bits>(bits), T::from_bits()}; }

 public:
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_quiet_NaN = true;
  static constexpr bool has_infinity = kFormat.has_infinity;
  static constexpr int digits = kFraction + 1;
  C10_HOST_DEVICE static constexpr T min() { return of(1U << kFraction); }
  C10_HOST_DEVICE static constexpr T max() { return of(kLargest); }
  C10_HOST_DEVICE static constexpr T lowest() { return of(kSign | kLargest); }
  C10_HOST_DEVICE static constexpr T epsilon() { return of(kEpsilon); }
  C10_HOST_DEVICE static constexpr T infinity() { return of(kLargest + 1); }
  C10_HOST_DEVICE static constexpr T quiet_NaN() { return of(kNan); }
  C10_HOST_DEVICE static constexpr T denorm_min() { return of(1); }
};
