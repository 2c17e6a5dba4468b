#include "emu/ptx/routine_decoder.hpp"

#include <charconv>

#include "emu/ptx/decoding.hpp"
#include "emu/ptx/syntax/lexer.hpp"
#include "emu/ptx/warp.hpp"

namespace kg::ptx {
namespace {

constexpr std::size_t kMostRegisters = 1 << 22;

bool is_one_of_numbered(std::string_view name, const Declaration& numbered) {
  U64 number = 0;
  if (!name.starts_with(numbered.name)) return false;
  const auto [end, error] = std::from_chars(name.begin() + numbered.name.size(), name.end(), number);
  return error == std::errc{} && end == name.end() && number < numbered.numbered;
}

}  // namespace

Operand RoutineDecoder::add_register(DraftRegister drafted) {
  if (draft.registers.size() == kMostRegisters)
    reject_line(routine.function->body_line, "a function uses more than 4,194,304 registers");
  draft.registers.push_back(drafted);
  return Operand::of_row(draft.registers.size() - 1, drafted.type.is_wide() ? Operand::kWide : 0);
}

std::size_t RoutineDecoder::add_label() {
  draft.labels.push_back(draft.code.size());
  return draft.labels.size() - 1;
}

Symbol RoutineDecoder::find(std::string_view name) {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->symbols.find(name); found != scope->symbols.end()) return found->second;
    for (const Declaration* numbered : scope->numbered) {
      if (is_one_of_numbered(name, *numbered))
        return scope->symbols[name] = {Symbol::Kind::Register, add_register({numbered->type}).row(),
                                       numbered};
    }
  }
  Module& module = builder.kernel.module;
  Symbol symbol;
  if (const device::Region* variable = module.find_variable(name)) {
    symbol = {Symbol::Kind::InMemory, variable->begin};
  } else if (const auto function = module.tree.functions.find(name);
             function != module.tree.functions.end()) {
    symbol = {Symbol::Kind::InMemory, Module::address_of(function->second)};
  } else if (const auto shared = std::ranges::find(module.tree.variables, name, &Declaration::name);
             shared != module.tree.variables.end() && shared->space == Space::Shared) {
    symbol = {Symbol::Kind::Shared, 0, &*shared};
  }
  return scopes_.front().symbols[name] = symbol;
}

U32 RoutineDecoder::declare(const Declaration& declared) {
  Scope& scope = scopes_.back();
  if (declared.space == Space::Register && declared.numbered != 0) {
    scope.numbered.push_back(&declared);
    return 0;
  }
  Symbol& symbol = scope.symbols[declared.name] = {.declaration = &declared};
  if (declared.space == Space::Register) {
    symbol = {Symbol::Kind::Register, add_register({declared.type}).row(), &declared};
  } else if (declared.space == Space::Shared) {
    symbol.kind = Symbol::Kind::Shared;
  } else if (declared.space == Space::Local || declared.space == Space::Parameter) {
    symbol = {Symbol::Kind::InFrame, round_up<U64>(scope.frame_bytes, declared.alignment), &declared};
    if (symbol.value + declared.bytes() > kMostStackBytes)
      reject_line(declared.line, "a function's local variables take more than 512 KiB");
    scope.frame_bytes = symbol.value + declared.bytes();
    routine.frame_bytes = std::max(routine.frame_bytes, round_up(scope.frame_bytes, kFrameAlignment));
  }
  return symbol.value;
}

void RoutineDecoder::declare_parameters() {
  const Function& function = *routine.function;
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const Declaration& parameter = function.parameters[i];
    if (function.is_kernel) {
      scopes_.back().symbols[parameter.name] = {Symbol::Kind::KernelParameter,
                                                builder.kernel.parameter_offsets[i], &parameter};
    } else {
      routine.parameter_offsets.push_back(declare(parameter));
    }
  }
  for (const Declaration& result : function.results) routine.result_offsets.push_back(declare(result));
}

/// A scope's labels are known from its start.
void RoutineDecoder::open_scope(std::span<const Statement> following) {
  scopes_.push_back({.frame_bytes = scopes_.back().frame_bytes});
  int depth = 0;
  for (const Statement& statement : following) {
    depth += statement.kind == Statement::Kind::Open ? 1 : statement.kind == Statement::Kind::Close ? -1 : 0;
    if (depth == 0) break;
    if (depth == 1 && statement.kind == Statement::Kind::Label)
      scopes_.back().symbols[statement.name] = {Symbol::Kind::Label, add_label()};
    if (depth == 1 && statement.kind == Statement::Kind::Targets)
      scopes_.back().symbols[statement.name] = {.kind = Symbol::Kind::Targets, .statement = &statement};
  }
}

void RoutineDecoder::decode() {
  Module& module = builder.kernel.module;
  const Body& body = module.body_of(*routine.function);
  scopes_.emplace_back();
  declare_parameters();
  for (std::size_t i = 0; i < body.statements.size(); ++i) {
    const Statement& statement = body.statements[i];
    switch (statement.kind) {
      case Statement::Kind::Open:
        open_scope(std::span(body.statements).subspan(i));
        break;
      case Statement::Kind::Close:
        scopes_.pop_back();
        break;
      case Statement::Kind::Declaration:
        declare(body.declarations[statement.index]);
        break;
      case Statement::Kind::Label:
        if (const Symbol label = find(statement.name); label.kind == Symbol::Kind::Label)
          draft.labels[label.value] = draft.code.size();
        break;
      case Statement::Kind::Instruction:
        decode_instruction(*this, statement);
        break;
      case Statement::Kind::Targets:
        break;
    }
  }
  const Site end = module.add_site(*routine.function, body.statements.back());
  draft.code.push_back({{.execute = return_from_routine, .traits = kEndsPath | kHasEffect, .site = end}});
  lay_out(std::move(draft), routine);
}

}  // namespace kg::ptx
