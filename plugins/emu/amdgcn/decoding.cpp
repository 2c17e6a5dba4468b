#include "emu/amdgcn/decoding.hpp"

#include <algorithm>

namespace kg::amdgcn {
namespace {

bool is_move(std::string_view mnemonic) {
  constexpr std::string_view kStarts[] = {"v_mov_b",           "v_pk_mov_b",    "v_dual_mov_b",
                                          "v_accvgpr_",        "v_cndmask_b32", "v_readlane_b",
                                          "v_readfirstlane_b", "s_mov_b",       "s_cselect_b"};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return mnemonic.starts_with(start); });
}

}  // namespace

void Decoding::reject(std::string_view form) const {
  throw Unimplemented{std::string(syntax.mnemonic) + (form.empty() ? "" : " ") + std::string(form)};
}

const Operand& Decoding::operand(std::size_t index) const {
  if (index >= syntax.operands.size()) reject("with these operands");
  return syntax.operands[index];
}

std::optional<std::string_view> Decoding::text(std::string_view name) {
  const auto found = std::ranges::find(syntax.modifiers, name, &Modifier::name);
  if (found == syntax.modifiers.end()) return std::nullopt;
  found->taken = true;
  return found->value;
}

I64 Decoding::number(std::string_view name, I64 otherwise) {
  const std::optional<std::string_view> value = text(name);
  if (!value) return otherwise;
  const std::optional<I64> parsed = parse_number(*value);
  if (!parsed) reject("with " + std::string(name) + ":" + std::string(*value));
  return *parsed;
}

unsigned Decoding::bits(std::string_view name, unsigned otherwise) {
  const std::optional<std::string_view> value = text(name);
  if (!value) return otherwise;
  unsigned all = 0, position = 0;
  for (const std::string_view item : list_items(*value)) all |= (item == "1" ? 1U : 0U) << position++;
  return all;
}

void Decoding::ignore_modifiers() {
  for (Modifier& modifier : syntax.modifiers) modifier.taken = true;
}

void Decoding::reads(Register first, unsigned count, RegisterRole role, Halves halves) {
  if (first + count > kRegisterCount) reject("past the last register");
  for (unsigned i = 0; i < count; ++i) reads_.push_back({static_cast<Register>(first + i), halves, role});
}

void Decoding::writes(Register first, unsigned count, Halves halves) {
  if (first + count > kRegisterCount) reject("past the last register");
  for (unsigned i = 0; i < count && first != kDiscarded; ++i)
    writes_.push_back({static_cast<Register>(first + i), halves});
}

ScalarSource Decoding::scalar_source(const Operand& operand, ValueType type, RegisterRole role) {
  if (operand.kind != Operand::Kind::InRegister) return {operand.constant(type)};
  if (operand.is_vector()) reject("with a vector operand there");
  reads(operand.reg, operand.count, role);
  return {0, operand.reg, static_cast<U8>(operand.count)};
}

Register Decoding::take_vector(RegisterRole role) {
  const Operand& source = take();
  if (!source.is_vector()) reject("with a scalar operand there");
  reads(source.reg, source.count, role, source.halves);
  return source.reg;
}

Register Decoding::take_destination() {
  const Operand& destination = take();
  writes(destination.reg, destination.count);
  return destination.reg;
}

void Decoding::finish(Instruction& instruction) {
  for (const Modifier& modifier : syntax.modifiers) {
    if (!modifier.taken) reject("with " + std::string(modifier.name));
  }
  if (operands_left() != 0) reject("with these operands");
  const bool moves_literal = syntax.mnemonic == "v_mov_b32" && operand(1).kind == Operand::Kind::Literal;
  for (const RegisterUse& written : writes_) state.holds_literal[written.reg] = moves_literal;
  instruction.read_count = reads_.size();
  instruction.uses = std::move(reads_);
  instruction.uses.insert(instruction.uses.end(), writes_.begin(), writes_.end());
  instruction.first_word = first_word;
  instruction.site = site;
  instruction.traits = traits | (is_move(syntax.mnemonic) ? kMoves : 0);
  instruction.wait_states = wait_states;
  instruction.extra_lanes =
      ignores_exec || (traits & (kScalarAlu | kScalarMemory | kBranch)) != 0 ? ~U64{0} : 0;
}

void InstructionSet::add(std::string_view names, const InstructionBuilder& builder) {
  for (const std::string_view name : list_items(names)) builders_.emplace(name, builder);
}

const InstructionBuilder* InstructionSet::find(std::string_view mnemonic) const {
  const auto found = builders_.find(std::string(mnemonic));
  return found != builders_.end() ? &found->second : nullptr;
}

std::vector<std::string> InstructionSet::names() const {
  std::vector<std::string> all;
  all.reserve(builders_.size());
  for (const auto& [name, builder] : builders_) all.push_back(name);
  return all;
}

const InstructionSet& instruction_set() {
  // It is never destroyed, since a program may launch kernels while it exits.
  static const auto* const all = [] {
    auto* set = new InstructionSet;
    for (const auto add :
         {add_scalar_instructions, add_control_instructions, add_synchronising_instructions,
          add_vector_instructions, add_scaled_conversions, add_cross_lane_instructions,
          add_vector_memory_instructions, add_lds_instructions, add_scalar_memory_instructions}) {
      add(*set);
    }
    return set;
  }();
  return *all;
}

InstructionPointer build_instruction(Decoding& decoding) {
  const InstructionBuilder* builder = instruction_set().find(decoding.syntax.mnemonic);
  InstructionPointer instruction =
      builder != nullptr ? (*builder)(decoding) : build_matrix_instruction(decoding);
  if (instruction == nullptr) decoding.reject("");
  decoding.finish(*instruction);
  return instruction;
}

}  // namespace kg::amdgcn
