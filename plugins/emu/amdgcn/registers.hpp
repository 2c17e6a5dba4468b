// One numbering for all of a wave's registers, and the types that their bits are read as.
#pragma once

#include <cstddef>

#include "emu/common/bits.hpp"

namespace kg::amdgcn {

using namespace emu;

/// s0 is 0, and v0 is kFirstVector.
using Register = U16;

inline constexpr Register kFlatScratch = 102, kXnackMask = 104, kVcc = 106, kFirstTemporary = 108, kM0 = 124;
inline constexpr Register kExec = 126, kScc = 128;
/// No real register. It always counts as busy, so an instruction that reads it takes the path of the checks.
inline constexpr Register kAlwaysBusy = 129;
/// Takes what is written to `null`, which may be as wide as 16 registers.
inline constexpr Register kDiscarded = 130;
/// No real register either. It is never busy or undefined.
inline constexpr Register kAlwaysReady = 147;
inline constexpr Register kFirstVector = 148, kFirstAccumulator = kFirstVector + 256;
inline constexpr Register kRegisterCount = kFirstAccumulator + 256;

constexpr bool is_vector(Register reg) { return reg >= kFirstVector; }

/// A vector register is a row of this many words, whatever the size of the wave.
inline constexpr std::size_t kRow = 64;

/// Flat addresses whose high word is one of these lie in LDS or in scratch. No address of the host does.
inline constexpr U32 kLdsAperture = 0x02000000, kScratchAperture = 0x03000000;

enum class ValueType : U8 {
  None,
  Uint16,
  Int16,
  Float16,
  Bfloat16,
  Uint32,
  Int32,
  Float32,
  /// Two 16-bit floats that the instruction takes apart itself.
  HalfPair,
  BfloatPair,
  Uint64,
  Int64,
  Float64,
  /// A bit for each lane, in scalar registers.
  Mask
};

constexpr bool is_16_bits(ValueType type) { return type >= ValueType::Uint16 && type <= ValueType::Bfloat16; }
constexpr bool is_64_bits(ValueType type) { return type >= ValueType::Uint64 && type <= ValueType::Float64; }
constexpr bool is_float(ValueType type) {
  return type == ValueType::Float16 || type == ValueType::Float32 || type == ValueType::Float64;
}

/// Calls `body(lane)` for each of 32 or 64 lanes. No call may depend on another, so that the loop vectorises.
template <class Body>
[[gnu::always_inline]] inline void each_lane(std::size_t lanes, const Body& body) {
  for (std::size_t first = 0; first < lanes; first += 32) {
#if !defined(__clang__)
#pragma GCC ivdep
#endif
    for (std::size_t i = 0; i < 32; ++i) body(first + i);
  }
}

/// Makes a mask of a row that holds 0 or 1 in each lane.
inline U64 pack_mask(std::size_t lanes, const U32* bits) {
  U64 mask = 0;
  for (std::size_t first = 0; first < lanes; first += 32) {
    U32 half = 0;
    for (U32 i = 0; i < 32; ++i) half |= (bits + first)[i] << i;
    mask |= U64{half} << first;
  }
  return mask;
}

}  // namespace kg::amdgcn
