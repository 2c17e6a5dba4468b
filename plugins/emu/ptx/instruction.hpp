// Decoded code. One instruction of PTX may become several of these.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "device/site.hpp"
#include "emu/ptx/syntax/tree.hpp"

namespace kg::ptx {

using device::Address;
using device::Site;

inline constexpr unsigned kLanes = 32;
/// Bit i stands for lane i.
using Lanes = U32;
inline constexpr Lanes kAllLanes = ~Lanes{0};

/// A value of up to 32 bits for each lane. Narrower ones may have anything in their upper bits, and a
/// predicate is 0 or all ones. A register of 64 bits is an array of U64 that takes two rows.
struct alignas(32) Row {
  U32 lanes[kLanes];
};

/// A register or a constant, by the offset of its first row. While code is decoded, a register has its number
/// in place of the row's.
struct Operand {
  static constexpr U32 kConstant = 1, kWide = 2;

  static Operand of_row(std::size_t row, U32 flags) { return {static_cast<U32>(row * sizeof(Row)) | flags}; }
  U32 offset() const { return bits & ~(kConstant | kWide); }
  U32 row() const { return bits / sizeof(Row); }
  bool is_constant() const { return (bits & kConstant) != 0; }
  bool is_wide() const { return (bits & kWide) != 0; }

  U32 bits;
};

/// What a lane's function needs beside its operands.
struct Modifiers {
  U32 value = 0;  ///< Its meaning depends on the instruction: a table, a shift, or some flags.
  bool flushes = false, saturates = false, relu = false;
  U8 rounding = 0;  ///< An emu::Rounding.
};

/// Any of the bits below.
using Traits = U16;
/// It does more than compute its results from its sources, so it must not be executed twice.
inline constexpr Traits kHasEffect = 1 << 0;
/// It may wait, or must be reached by the lanes as one. A guard then becomes a branch around it.
inline constexpr Traits kMayWait = 1 << 1;
inline constexpr Traits kBranches = 1 << 2, kEndsPath = 1 << 3;
inline constexpr Traits kMoves = 1 << 4;
/// It is part of a wgmma, and so may use the registers of another that is in flight.
inline constexpr Traits kChainsProducts = 1 << 5;

class Warp;
struct Instruction;
using Execute = void (*)(Warp& warp, const Instruction& instruction);

struct Instruction {
  bool is(Traits any) const { return (traits & any) != 0; }
  Operand result(unsigned i = 0) const { return operands[i]; }
  Operand source(unsigned i) const { return operands[result_count + i]; }
  std::span<const Operand> results() const { return {operands, result_count}; }
  std::span<const Operand> sources() const { return {operands + result_count, source_count}; }
  template <class Detail>
  const Detail& detail_as() const {
    return *static_cast<const Detail*>(detail);
  }

  Execute execute;
  const Operand* operands = nullptr;
  U16 result_count = 0, source_count = 0;
  Traits traits = 0;
  /// With kHasEffect: how many of the first sources are addresses or the like. It deals with the rest itself.
  U8 control_sources = 0;
  bool is_guarded = false;
  Operand guard{};
  Lanes guard_flips = 0;
  Modifiers modifiers{};
  I64 offset = 0;  ///< Of an address, or else an immediate number.
  Site site = Site::None;
  Space space = Space::Generic;
  U8 element_bytes = 0;
  mutable bool has_run = false;  ///< See device::TracedProgram.
  bool is_counted = false;       ///< It stands for its whole instruction of PTX.
  const void* detail = nullptr;  ///< A branch's target, or what its family keeps about it.
};

/// A decoded function.
struct Routine {
  const Function* function;
  /// Each loop lies in one piece, and all else comes before what it leads to. So lanes that have diverged
  /// meet again if those that are furthest behind run first.
  std::vector<Instruction> code{};
  std::vector<Operand> operands{};
  std::size_t rows = 0;
  std::vector<Operand> maybe_unwritten{};  ///< The registers that may be read before they are written.
  /// Each thread's frame holds its local variables and those of the .param space.
  U32 frame_bytes = 0;
  std::vector<U32> parameter_offsets{}, result_offsets{};
};

}  // namespace kg::ptx
