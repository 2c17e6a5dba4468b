// Makes an instruction of a function that computes one lane's result. The loop over the lanes vectorises.
#pragma once

#include <cfenv>

#include "emu/common/floats.hpp"
#include "emu/ptx/instructions/families.hpp"

namespace kg::ptx {

/// What a register holds of a T.
template <class T>
using Stored = std::conditional_t<sizeof(T) == 8, U64, U32>;

template <class T>
T from_stored(Stored<T> bits) {
  if constexpr (std::is_floating_point_v<T>) return std::bit_cast<T>(bits);
  return static_cast<T>(bits);
}

template <class T>
Stored<T> to_stored(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::bit_cast<Stored<T>>(value);
  return static_cast<Stored<T>>(value);
}

/// A predicate's bits.
inline U32 truth(bool holds) { return holds ? kAllLanes : 0; }

/// Modifiers as masks, which cost a vectorised loop less than branches do.
struct LaneModifiers {
  explicit LaneModifiers(Modifiers from)
      : value(from.value),
        flushes(truth(from.flushes)),
        saturates(truth(from.saturates)),
        relu(truth(from.relu)),
        rounding(static_cast<Rounding>(from.rounding)) {}

  U32 value, flushes, saturates, relu;
  Rounding rounding;
};

namespace detail {

template <class Result, class... Sources, std::size_t... I, class Compute>
[[gnu::always_inline]] inline void compute_lanes(Warp& warp, const Instruction& instruction,
                                                 std::index_sequence<I...>, const Compute& compute) {
  const std::tuple rows{warp.values<const Stored<Sources>>(instruction.operands[1 + I])...};
  alignas(32) Stored<Result> results[kLanes];
  for (unsigned lane = 0; lane < kLanes; ++lane)
    results[lane] = to_stored<Result>(compute(from_stored<Sources>(std::get<I>(rows)[lane])...));
  warp.write(instruction.result(), results);
}

template <auto Function, class Result, class... Sources>
[[gnu::always_inline]] inline void apply(Warp& warp, const Instruction& instruction, Result (*)(Sources...)) {
  compute_lanes<Result, Sources...>(warp, instruction, std::index_sequence_for<Sources...>{},
                                    [](Sources... sources) { return Function(sources...); });
}

template <auto Function, class Result, class... Sources>
[[gnu::always_inline]] inline void apply(Warp& warp, const Instruction& instruction,
                                         Result (*)(LaneModifiers, Sources...)) {
  const LaneModifiers modifiers(instruction.modifiers);
  compute_lanes<Result, Sources...>(warp, instruction, std::index_sequence_for<Sources...>{},
                                    [=](Sources... sources) { return Function(modifiers, sources...); });
}

template <auto Function, class Result, class... Sources>
[[gnu::always_inline]] inline void apply_plainly(Warp& warp, const Instruction& instruction,
                                                 Result (*)(LaneModifiers, Sources...)) {
  compute_lanes<Result, Sources...>(warp, instruction, std::index_sequence_for<Sources...>{},
                                    [value = instruction.modifiers.value](Sources... sources) {
                                      return Function(LaneModifiers({.value = value}), sources...);
                                    });
}

}  // namespace detail

/// The function takes its sources, after LaneModifiers if it needs them. It is also given lanes that are not
/// active, so it must not trap on any value.
template <auto Function>
[[gnu::flatten]] void each_lane(Warp& warp, const Instruction& instruction) {
  detail::apply<Function>(warp, instruction, Function);
}

/// The same for an instruction that mostly has no modifiers of floats, and is much quicker without them.
template <auto Function>
[[gnu::flatten]] void each_lane_mostly_plain(Warp& warp, const Instruction& instruction) {
  const Modifiers& given = instruction.modifiers;
  if (given.flushes || given.saturates || given.relu) return each_lane<Function>(warp, instruction);
  detail::apply_plainly<Function>(warp, instruction, Function);
}

/// Executes the instruction in `detail` while the host rounds as the modifiers say.
inline void with_rounding(Warp& warp, const Instruction& instruction) {
  constexpr int kModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::fesetround(kModes[instruction.modifiers.rounding]);
  instruction.detail_as<Execute>()(warp, instruction);
  std::fesetround(FE_TONEAREST);
}

/// For an instruction whose function leaves the rounding to the host.
inline void round_as_modified(Decoding& decoding, Instruction& instruction) {
  if (instruction.modifiers.rounding == 0) return;
  instruction.detail = static_cast<const void*>(decoding.keep(instruction.execute));
  instruction.execute = with_rounding;
}

/// Calls `choose(T{})` with the C++ type of a scalar integer type of 16 bits or more.
template <class Choose>
Execute for_integer(Type type, const Choose& choose) {
  Decoding::require(type.is_integer() && type.count == 1 && type.bits >= 16);
  if (type.bits == 16) return type.is_signed() ? choose(I16{}) : choose(U16{});
  if (type.bits == 32) return type.is_signed() ? choose(I32{}) : choose(U32{});
  return type.is_signed() ? choose(I64{}) : choose(U64{});
}

/// The same where only the size counts, and it is 32 or 64 bits.
template <class Choose>
Execute for_word(Type type, const Choose& choose) {
  return type.is_wide() ? choose(U64{}) : choose(U32{});
}

}  // namespace kg::ptx
