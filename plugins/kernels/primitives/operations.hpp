// The item types and operations of the device-wide primitives, for our kernels and the vendors' alike.
#pragma once

#include <kernelgate/gpu.hpp>
#include <string_view>

namespace kg::primitives {

struct Int3 {
  std::int32_t x, y, z;
};

/// Three floats in 12 bytes, or with an alignment of 16 in 16.
template <int Alignment>
struct alignas(Alignment) Float3 {
  float x, y, z;
};

/// An operation on two scalars, which `Rule::apply` defines, that also takes each float of a Float3 apart.
template <class Rule>
struct Operation {  // NOLINT(bugprone-crtp-constructor-accessibility): it never casts itself to `Rule`
  template <class T>
  KG_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return Rule::apply(a, b);
  }
  template <int A>
  KG_HOST_DEVICE Float3<A> operator()(const Float3<A>& a, const Float3<A>& b) const {
    return {Rule::apply(a.x, b.x), Rule::apply(a.y, b.y), Rule::apply(a.z, b.z)};
  }

  template <class T>
  KG_HOST_DEVICE static T identity() {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(Rule::kIntegerIdentity);
    } else if constexpr (std::is_same_v<T, float>) {
      return Rule::kFloatIdentity;
    } else {
      return {Rule::kFloatIdentity, Rule::kFloatIdentity, Rule::kFloatIdentity};
    }
  }
};

struct Sum : Operation<Sum> {
  static constexpr int kIntegerIdentity = 0;
  static constexpr float kFloatIdentity = 0;
  KG_HOST_DEVICE static float apply(float a, float b) { return a + b; }
  KG_HOST_DEVICE static unsigned apply(unsigned a, unsigned b) { return a + b; }
  /// Wraps.
  KG_HOST_DEVICE static int apply(int a, int b) { return static_cast<int>(static_cast<unsigned>(a) + b); }
};

struct Min : Operation<Min> {
  static constexpr int kIntegerIdentity = INT32_MAX;
  static constexpr float kFloatIdentity = __builtin_huge_valf();
  template <class T>
  KG_HOST_DEVICE static T apply(T a, T b) {
    return b < a ? b : a;
  }
};

struct Max : Operation<Max> {
  static constexpr int kIntegerIdentity = INT32_MIN;
  static constexpr float kFloatIdentity = -__builtin_huge_valf();
  template <class T>
  KG_HOST_DEVICE static T apply(T a, T b) {
    return b > a ? b : a;
  }
};

struct And : Operation<And> {
  static constexpr int kIntegerIdentity = -1;
  KG_HOST_DEVICE static int apply(int a, int b) { return a & b; }
};

struct Or : Operation<Or> {
  static constexpr int kIntegerIdentity = 0;
  KG_HOST_DEVICE static int apply(int a, int b) { return a | b; }
};

struct Xor : Operation<Xor> {
  static constexpr int kIntegerIdentity = 0;
  KG_HOST_DEVICE static int apply(int a, int b) { return a ^ b; }
};

/// Calls `body` with the operation that a case of `reduce` names, among those defined for T.
template <class T, class Body>
void with_operation(const Call& call, Body&& body) {
  const std::string_view name = call.text("operation");
  if (name == "sum") return body(Sum{});
  if (name == "min") return body(Min{});
  if (name == "max") return body(Max{});
  if constexpr (std::is_integral_v<T>) {
    if (name == "and") return body(And{});
    if (name == "or") return body(Or{});
    if (name == "xor") return body(Xor{});
  }
  throw Unsupported("the operation " + std::string(name));
}

/// Calls `body` with a key of a case of `sort`.
template <class Body>
void with_sort_key(const Call& call, Body&& body) {
  if (call.text("dtype") == "int3") return body(Int3{});
  if (call.text("dtype") == "u64") return body(std::uint64_t{});
  if (call.text("dtype") == "f32") return body(float{});
  body(int{});
}

/// Calls `body` with an item and the operation of a case of `segmented_reduce`.
template <class Body>
void with_segment_types(const Call& call, Body&& body) {
  const auto with_item = [&](auto operation) {
    if (call.text("dtype") == "f32") return body(float{}, operation);
    if (call.text("dtype") == "float3") return body(Float3<4>{}, operation);
    body(Float3<16>{}, operation);
  };
  if (call.text("operation") == "sum") return with_item(Sum{});
  with_item(Max{});
}

}  // namespace kg::primitives
