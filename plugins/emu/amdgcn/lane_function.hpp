// Turns a lambda that computes one lane's result into a loop over a wave. The types of its parameters and of
// its result say how the instruction's operands are read and written.
#pragma once

#include <tuple>

#include "emu/amdgcn/mode.hpp"

namespace kg::amdgcn {

// A lambda may take these after its sources. They are no operands.
struct LaneNumber {
  U32 value;
};
struct Immediate {
  U32 value;
};  ///< Bits of the instruction's own, such as a truth table.

template <class T>
struct WithCarry {
  T value;
  bool carry;
};

template <class T>
inline constexpr ValueType kValueType = ValueType::None;
template <>
inline constexpr ValueType kValueType<U16> = ValueType::Uint16;
template <>
inline constexpr ValueType kValueType<I16> = ValueType::Int16;
template <>
inline constexpr ValueType kValueType<U32> = ValueType::Uint32;
template <>
inline constexpr ValueType kValueType<I32> = ValueType::Int32;
template <>
inline constexpr ValueType kValueType<float> = ValueType::Float32;
template <>
inline constexpr ValueType kValueType<U64> = ValueType::Uint64;
template <>
inline constexpr ValueType kValueType<I64> = ValueType::Int64;
template <>
inline constexpr ValueType kValueType<double> = ValueType::Float64;
template <>
inline constexpr ValueType kValueType<bool> = ValueType::Mask;
template <class T>
inline constexpr ValueType kValueType<WithCarry<T>> = kValueType<T>;

template <class Function>
struct Signature : Signature<decltype(&Function::operator())> {};

template <class Closure, class Returned, class... Taken>
struct Signature<Returned (Closure::*)(Taken...) const> {
  using Result = Returned;
  using Parameters = std::tuple<Taken...>;
};

inline constexpr std::size_t kMostSources = 4;

/// Each pointer is to a row, or to two for 64 bits. A mask is a row of 0 and 1, and a half is widened to a
/// float.
struct LaneArguments {
  const U32* sources[kMostSources];
  U32* result;
  U32* carry;
  std::size_t lanes;
  Mode mode;
  U32 immediate;
};

using LaneLoop = void (*)(const LaneArguments&);

namespace detail {

template <class T>
[[gnu::always_inline]] inline T load_lane(const U32* row, std::size_t lane, Mode mode, U32 immediate) {
  if constexpr (std::is_same_v<T, Mode>) {
    return mode;
  } else if constexpr (std::is_same_v<T, Immediate>) {
    return {immediate};
  } else if constexpr (std::is_same_v<T, LaneNumber>) {
    return {static_cast<U32>(lane)};
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(row[lane] | U64{row[kRow + lane]} << 32);
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(row[lane]);
  } else {
    return static_cast<T>(row[lane]);
  }
}

template <class T>
[[gnu::always_inline]] inline void store_lane(U32* row, U32* carry, std::size_t lane, T value) {
  if constexpr (requires { value.carry; }) {
    carry[lane] = value.carry ? 1 : 0;
    store_lane(row, carry, lane, value.value);
  } else if constexpr (sizeof(T) == 8) {
    row[lane] = static_cast<U32>(std::bit_cast<U64>(value));
    row[kRow + lane] = std::bit_cast<U64>(value) >> 32;
  } else if constexpr (sizeof(T) == 4) {
    row[lane] = std::bit_cast<U32>(value);
  } else {
    row[lane] = static_cast<U16>(value);
  }
}

template <class Function, std::size_t... Index>
[[gnu::flatten]] void loop_over_lanes(const LaneArguments& given) {
  const LaneArguments in = given;
  using Parameters = typename Signature<Function>::Parameters;
  each_lane(in.lanes, [&](std::size_t lane) {
    store_lane(in.result, in.carry, lane,
               Function{}(load_lane<std::tuple_element_t<Index, Parameters>>(
                   in.sources[Index % kMostSources], lane, in.mode, in.immediate)...));
  });
}

}  // namespace detail

struct LaneFunction {
  template <class Function>
  LaneFunction(Function)
      : LaneFunction(
            Function{},
            std::make_index_sequence<std::tuple_size_v<typename Signature<Function>::Parameters>>{}) {}

  LaneLoop loop;
  ValueType result;
  bool has_carry;
  ValueType sources[kMostSources + 1];  ///< ValueType::None after the last.

 private:
  template <class Function, std::size_t... Index>
  LaneFunction(Function, std::index_sequence<Index...>)
      : loop(detail::loop_over_lanes<Function, Index...>),
        result(kValueType<typename Signature<Function>::Result>),
        has_carry(requires(typename Signature<Function>::Result returned) { returned.carry; }),
        sources{kValueType<std::tuple_element_t<Index, typename Signature<Function>::Parameters>>...} {}
};

}  // namespace kg::amdgcn
