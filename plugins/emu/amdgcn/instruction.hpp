// A decoded instruction: what it does, and what the checks need to know about it.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "device/site.hpp"
#include "emu/amdgcn/syntax.hpp"

namespace kg::amdgcn {

using device::Address;
using device::Site;

struct Wave;

/// What kind of instruction it is: any of the bits below.
using InstructionTraits = U32;
inline constexpr InstructionTraits kScalarAlu = 1 << 0, kVectorAlu = 1 << 1, kTranscendental = 1 << 2,
                                   kDpp = 1 << 3;
inline constexpr InstructionTraits kMatrix = 1 << 4, kReadsLane = 1 << 5, kSelectsLane = 1 << 6,
                                   kSwapsLanes = 1 << 7;
/// A vector instruction that puts its result in an upper part of a register.
inline constexpr InstructionTraits kShiftsResult = 1 << 8;
inline constexpr InstructionTraits kDivisionFma = 1 << 9, kAddressesByM0 = 1 << 10;
inline constexpr InstructionTraits kVectorMemory = 1 << 11, kLdsMemory = 1 << 12, kScalarMemory = 1 << 13;
inline constexpr InstructionTraits kMemory = kVectorMemory | kLdsMemory | kScalarMemory;
inline constexpr InstructionTraits kWritesMemory = 1 << 14;
/// A store of over 64 bits, which goes on reading its data after it is issued.
inline constexpr InstructionTraits kWideStore = 1 << 15;
/// An atomic that swaps, with or without comparing. Locks are taken with these.
inline constexpr InstructionTraits kExchanges = 1 << 16;
inline constexpr InstructionTraits kBranch = 1 << 17;
/// It does more than write registers or branch, so it must not be executed twice.
inline constexpr InstructionTraits kHasEffect = 1 << 18;
/// The next instruction in memory does not follow it.
inline constexpr InstructionTraits kNeverFallsThrough = 1 << 19;

/// It moves data between lanes through the LDS unit.
inline constexpr InstructionTraits kLdsPermute = 1 << 20;
/// It waits until no vector memory instruction is in flight.
inline constexpr InstructionTraits kDrainsVectorMemory = 1 << 21;
/// Its result is a copy of one of its sources.
inline constexpr InstructionTraits kMoves = 1 << 22;

/// Why an instruction reads a register.
enum class RegisterRole : U8 { Value, Mask, LaneSelect, Accumulator, Address, StoredData };

struct RegisterUse {
  Register reg;
  Halves halves = Halves::Both;
  RegisterRole role = RegisterRole::Value;
};

/// An earlier instruction that this one follows too closely.
struct Hazard {
  Site earlier;
  unsigned needed, found;  ///< Wait states.
  const char* rule;
};

class Instruction {
 public:
  virtual ~Instruction() = default;
  /// `wave.pc` already points to the next instruction.
  virtual void execute(Wave& wave) const = 0;

  bool is(InstructionTraits any) const { return (traits & any) != 0; }
  std::span<const RegisterUse> reads() const { return {uses.data(), read_count}; }
  std::span<const RegisterUse> writes() const { return std::span(uses).subspan(read_count); }
  /// Fills `watched`. Call it once `uses` is final.
  void watch_uses() {
    watched.fill(kAlwaysReady);
    for (std::size_t i = 0; i < uses.size(); ++i) watched[i % watched.size()] = uses[i].reg;
    if (uses.size() > watched.size()) watched[0] = kAlwaysBusy;
  }

  const Instruction* next = nullptr;
  /// While none of these registers is busy or undefined, the instruction needs no other check.
  std::array<Register, 8> watched{kAlwaysBusy};
  std::vector<RegisterUse> uses;  ///< The reads, and then the writes.
  U64 extra_lanes = 0;            ///< Lanes that it uses although they are inactive.
  U32 read_count = 0;
  U32 first_word = 0;  ///< Of the encoding. For a load, it holds the operation and mostly the offset.
  Site site = Site::None;
  InstructionTraits traits = 0;
  /// How long it holds up the instructions after it. For a matrix instruction, that is its passes.
  U16 wait_states = 1;
  /// It is a plain load in a loop that only waits for it to change, so the source had it atomic or volatile.
  bool polls = false;
  mutable bool has_run = false;  ///< See device::TracedProgram.
  std::unique_ptr<Hazard> hazard;
};

using InstructionPointer = std::unique_ptr<Instruction>;

/// The instruction that calls `body(wave, instruction)`.
template <class Body>
InstructionPointer make_instruction(Body body) {
  struct Calling final : Instruction {
    explicit Calling(Body body) : body(std::move(body)) {}
    void execute(Wave& wave) const override { body(wave, *this); }
    Body body;
  };
  return std::make_unique<Calling>(std::move(body));
}

}  // namespace kg::amdgcn
