// What each family of instructions is given to build one from its line of assembly.
#pragma once

#include <bitset>
#include <functional>
#include <string>
#include <unordered_map>

#include "emu/amdgcn/arch.hpp"
#include "emu/amdgcn/instruction.hpp"

namespace kg::amdgcn {

/// Thrown for an instruction, or a form of one, that the emulator cannot execute.
struct Unimplemented {
  std::string what;
};

/// Scalar registers, or a constant.
struct ScalarSource {
  U64 constant = 0;
  Register reg = 0;
  U8 count = 0;  ///< 0 for a constant.
};

/// What earlier instructions of a straight run of code tell about the next.
struct DecodingState {
  /// Set between s_set_gpr_idx_on and s_set_gpr_idx_off: which of a move's operands M0 is added to.
  bool indexes_source = false, indexes_destination = false;
  /// The vector registers that were last written by a move of a literal.
  std::bitset<kRegisterCount> holds_literal;
};

class Decoding {
 public:
  Decoding(const Arch& arch, unsigned wave_size, std::string_view line, Site site, U32 bytes,
           DecodingState& state)
      : arch(arch), wave_size(wave_size), syntax(line), site(site), bytes(bytes), state(state) {}

  /// Throws Unimplemented, with the mnemonic before `form`.
  [[noreturn]] void reject(std::string_view form) const;

  const Operand& operand(std::size_t index) const;
  /// The next operand that has not been taken.
  const Operand& take() { return operand(taken_++); }
  std::size_t operands_left() const { return syntax.operands.size() - taken_; }

  // These take a modifier. One that is never taken makes the instruction unimplemented.
  std::optional<std::string_view> text(std::string_view name);
  bool flag(std::string_view name) { return text(name).has_value(); }
  I64 number(std::string_view name, I64 otherwise = 0);
  /// A list such as op_sel:[0,1], with item i in bit i.
  unsigned bits(std::string_view name, unsigned otherwise = 0);
  void ignore_modifiers();

  // These note the registers that the instruction uses. The last three take the next operand.
  void reads(Register first, unsigned count, RegisterRole role = RegisterRole::Value,
             Halves halves = Halves::Both);
  void writes(Register first, unsigned count, Halves halves = Halves::Both);
  ScalarSource scalar_source(const Operand& operand, ValueType type, RegisterRole role = RegisterRole::Value);
  ScalarSource take_scalar(ValueType type, RegisterRole role = RegisterRole::Value) {
    return scalar_source(take(), type, role);
  }
  Register take_vector(RegisterRole role = RegisterRole::Value);
  Register take_destination();

  /// Gives the instruction what has been noted about it.
  void finish(Instruction& instruction);

  const Arch& arch;
  const unsigned wave_size;
  Syntax syntax;
  const Site site;
  const U32 bytes;
  DecodingState& state;
  U32 first_word = 0;  ///< Of the encoding, for a field that the assembly does not show in full.

  InstructionTraits traits = 0;
  U16 wait_states = 1;
  bool ignores_exec = false;
  std::optional<U32> branch_target;  ///< As an offset in the image.

 private:
  std::size_t taken_ = 0;
  std::vector<RegisterUse> reads_, writes_;
};

using InstructionBuilder = std::function<InstructionPointer(Decoding&)>;

/// The builders, by mnemonic. The archs share them, since the disassembler knows which arch has which.
class InstructionSet {
 public:
  /// `names` lists the mnemonics that the archs have for one instruction, with spaces between.
  void add(std::string_view names, const InstructionBuilder& builder);
  const InstructionBuilder* find(std::string_view mnemonic) const;
  std::vector<std::string> names() const;

 private:
  std::unordered_map<std::string, InstructionBuilder> builders_;
};

// Each family's file defines one of these.
void add_scalar_instructions(InstructionSet& set);
void add_control_instructions(InstructionSet& set);
void add_synchronising_instructions(InstructionSet& set);
void add_vector_instructions(InstructionSet& set);
void add_scaled_conversions(InstructionSet& set);
void add_cross_lane_instructions(InstructionSet& set);
void add_vector_memory_instructions(InstructionSet& set);
void add_lds_instructions(InstructionSet& set);
void add_scalar_memory_instructions(InstructionSet& set);

/// Null if it is no matrix instruction of the arch.
InstructionPointer build_matrix_instruction(Decoding& decoding);

const InstructionSet& instruction_set();
/// Throws Unimplemented.
InstructionPointer build_instruction(Decoding& decoding);

}  // namespace kg::amdgcn
