// What the families of instructions decode a statement with.
#pragma once

#include <functional>

#include "emu/ptx/routine_decoder.hpp"

namespace kg::ptx {

using Operands = std::vector<Operand>;

/// Where a memory instruction goes. A shared address has 32 bits, and any other 64.
struct MemoryOperand {
  Operand base;
  I64 offset;
  Space space;
};

/// A family takes each modifier that it knows. If any is left, or if it calls `refuse`, the instruction is
/// not emulated.
class Decoding {
 public:
  struct Refusal {};

  Decoding(RoutineDecoder& decoder, const Statement& statement);

  std::string_view opcode() const { return statement_.name; }
  Site site() const { return site_; }
  Kernel& kernel() const { return decoder.builder.kernel; }
  [[noreturn]] static void refuse() { throw Refusal{}; }
  static void require(bool holds) {
    if (!holds) refuse();
  }
  /// For what sm_80 does not have.
  void require_hopper() const { require(kernel().module.arch.is_hopper()); }

  // Modifiers.

  bool has(std::string_view modifier) const { return std::ranges::count(modifiers_, modifier) != 0; }
  bool take(std::string_view modifier);
  /// The index of the one that it has, or else `otherwise`. Without that, it must have one.
  int take_one_of(std::initializer_list<std::string_view> choices,
                  std::optional<int> otherwise = std::nullopt);
  /// The first that is left and that `matches`, or else nothing.
  std::string_view take_if(const std::function<bool(std::string_view)>& matches);
  /// Hints about caches, which change no result.
  void take_hints();
  /// The first type that is left.
  Type take_type();
  std::optional<Type> take_type_if_any();
  Space take_space();
  /// 1 if it has no .v2, .v4 or .v8.
  unsigned take_vector();
  /// Rounding, .ftz, .sat and .relu.
  Modifiers take_float_modifiers();

  // Operands. A register of another width than the type is converted on the way.

  std::size_t count() const { return statement_.operands.size(); }
  const Term& term(std::size_t index) const;
  /// The items of a list, or else the term alone. There must be `count`, unless that is 0.
  static std::span<const Term> items(const Term& term, std::size_t count);
  U64 integer(std::size_t index) const;
  /// The declared type of a register; nothing for any other term.
  std::optional<Type> register_type(const Term& term);

  Operand source(const Term& term, Type type);
  Operand source(std::size_t index, Type type) { return source(term(index), type); }
  Operands sources(std::size_t index, Type type, std::size_t count);
  Operand result(const Term& term, Type type);
  Operand result(std::size_t index, Type type) { return result(term(index), type); }
  Operands results(std::size_t index, Type type, std::size_t count);
  /// The two of "d|p". If there is only one, the second is a scratch register.
  std::pair<Operand, Operand> result_pair(Type first, Type second);
  MemoryOperand memory(std::size_t index, Space space);
  /// The whole address of a place in shared memory, which may have been given as a generic one.
  Operand shared_place(std::size_t index, Space space);
  Operand constant(U64 bits, Type type = kB32) { return decoder.builder.constant(bits, type.is_wide()); }
  Operand scratch(Type type) { return decoder.add_register({.type = type, .is_scratch = true}); }

  // Instructions. A reference to one holds until the next is added.

  Instruction& emit(Execute execute, const Operands& results, const Operands& sources,
                    Modifiers modifiers = {});
  /// One result and the sources after it, of these types.
  Instruction& emit_typed(Execute execute, Type result, std::initializer_list<Type> sources,
                          Modifiers modifiers = {});
  /// One with kHasEffect. All its sources are `control_sources` unless that is changed.
  Instruction& emit_effect(Execute execute, const Operands& results, const Operands& sources,
                           Traits more = 0);
  Instruction& emit_access(Execute execute, const Operands& results, const MemoryOperand& place,
                           Operands data);
  /// Waits for the whole warp, as an instruction with .aligned does.
  void emit_convergence();
  /// Computes a value in a scratch register, whatever the guard says.
  Operand computed(Execute execute, Type type, const Operands& sources, Modifiers modifiers = {});
  void emit_branch(std::size_t label, std::optional<Operand> guard = std::nullopt);

  /// For Instruction::detail.
  template <class Detail>
  const Detail* keep(Detail detail) {
    return static_cast<const Detail*>(
        kernel().details.emplace_back(std::make_shared<Detail>(std::move(detail))).get());
  }

  RoutineDecoder& decoder;

 private:
  friend void decode_instruction(RoutineDecoder& decoder, const Statement& statement);

  Operand source_named(const Term& term, Type type);
  Operand resized(Operand value, Type type);
  Operand register_of(const Symbol& symbol) const;
  void apply_guard();

  const Statement& statement_;
  std::vector<std::string_view> modifiers_;
  const Site site_;
  const std::size_t first_;  ///< In the draft's code.
  std::vector<std::size_t> emitted_;
  /// Results that go to a register of another width afterwards.
  struct Resizing {
    Operand from, to;
    Type type;
  };
  std::vector<Resizing> resizings_;
};

using Decode = void (*)(Decoding& decoding);
using Family = std::vector<std::pair<std::string_view, Decode>>;

/// Adds the statement's instructions to the draft, or else one that says that it is not emulated.
void decode_instruction(RoutineDecoder& decoder, const Statement& statement);

}  // namespace kg::ptx
