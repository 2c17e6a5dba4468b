// Branches, calls, and the end of a thread.
#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/families.hpp"
#include "emu/ptx/instructions/system_calls.hpp"

namespace kg::ptx {
namespace {

[[noreturn]] void trap_with(Warp& warp, const Instruction& instruction, const char* title, const char* what) {
  device::FindingBuilder report = warp.report(instruction);
  report.cannot_be_waived(device::FindingKind::Trap);
  report.fatal(title,
               device::text("%s %s at %s", report.block_and_thread().c_str(), what, report.lines().c_str()));
}

/// Copies variables between the caller's frame and the callee's.
void pass_variables(Warp& warp, const Frame& callee, bool is_return) {
  const auto& call = callee.call->detail_as<Call>();
  const Routine& routine = *callee.routine;
  const std::vector<Call::Variable>& given = is_return ? call.results : call.arguments;
  const std::vector<U32>& offsets = is_return ? routine.result_offsets : routine.parameter_offsets;
  const std::vector<Declaration>& declared =
      is_return ? routine.function->results : routine.function->parameters;
  for (std::size_t i = 0; i < std::min(given.size(), offsets.size()); ++i) {
    if (declared[i].space != Space::Parameter)
      warp.report(*callee.call).unsupported("a parameter in a register");
    for_lanes(warp.lanes, [&](unsigned lane) {
      U8* const outer = warp.stack_of(lane) + callee.caller->stack_offset + given[i].offset;
      U8* const inner = warp.stack_of(lane) + callee.stack_offset + offsets[i];
      std::memcpy(is_return ? outer : inner, is_return ? inner : outer,
                  std::min<U64>(given[i].bytes, declared[i].bytes()));
    });
  }
}

void call_directly(Warp& warp, const Instruction& instruction) {
  warp.cluster->count_step(warp.threads[warp.first_lane()], instruction.site);
  pass_variables(warp, warp.enter(*instruction.detail_as<Call>().routine, &instruction), false);
}

void call_through_pointer(Warp& warp, const Instruction& instruction) {
  warp.cluster->count_step(warp.threads[warp.first_lane()], instruction.site);
  const U64* const targets = warp.values<U64>(instruction.source(0));
  for (Lanes rest = warp.lanes; rest != 0; rest &= ~warp.lanes) {
    const U64 target = targets[std::countr_zero(rest)];
    warp.lanes = rest & lanes_where([&](U32 lane) { return targets[lane] == target; });
    const Routine* routine = warp.kernel().routine_at(target);
    if (routine == nullptr || routine->function->is_kernel)
      trap_with(warp, instruction, "a call of what is no function", "calls through a wrong pointer");
    pass_variables(warp, warp.enter(*routine, &instruction), false);
  }
}

std::vector<Call::Variable> variables_of(Decoding& d, const Term& list) {
  std::vector<Call::Variable> variables;
  for (const Term& item : list.items) {
    const Symbol symbol = d.decoder.find(item.name);
    Decoding::require(symbol.kind == Symbol::Kind::InFrame);
    variables.push_back({static_cast<U32>(symbol.value), static_cast<U32>(symbol.declaration->bytes())});
  }
  return variables;
}

void decode_call(Decoding& d) {
  d.take("uni");
  const std::size_t callee = d.term(0).kind == Term::Kind::List ? 1 : 0;
  Call call{.name = d.term(callee).name};
  if (callee != 0) call.results = variables_of(d, d.term(0));
  if (d.count() > callee + 1) call.arguments = variables_of(d, d.term(callee + 1));

  KernelBuilder& builder = d.decoder.builder;
  const auto& functions = d.kernel().module.tree.functions;
  const auto function = functions.find(call.name);
  Execute execute = call_directly;
  Operands pointer;
  if (d.register_type(d.term(callee))) {
    builder.need_every_function();
    execute = call_through_pointer;
    pointer = {d.source(callee, kB64)};
  } else if (function != functions.end() && !function->second.body.empty() && !function->second.is_kernel) {
    call.routine = &builder.routine_of(function->second);
  } else {
    execute = system_call(call);
  }
  d.emit_effect(execute, {}, pointer, kMayWait).detail = d.keep(std::move(call));
}

std::size_t label_of(Decoding& d, const Term& term) {
  const Symbol symbol = d.decoder.find(term.name);
  Decoding::require(symbol.kind == Symbol::Kind::Label);
  return symbol.value;
}

void decode_branch(Decoding& d) {
  d.take("uni");
  d.emit_branch(label_of(d, d.term(0)));
}

void trap(Warp& warp, const Instruction& instruction) { trap_with(warp, instruction, "trap", "traps"); }

void decode_indexed_branch(Decoding& d) {
  d.take("uni");
  const Symbol targets = d.decoder.find(d.term(1).name);
  Decoding::require(d.take("idx") && targets.kind == Symbol::Kind::Targets);
  U32 index = 0;
  for (const Term& target : targets.statement->operands) {
    const Operand is_chosen =
        d.computed(comparer(kU32), kPredicate, {d.source(0, kU32), d.constant(index++)}, {kEqual});
    d.emit_branch(label_of(d, target), is_chosen);
  }
  d.emit_effect(trap, {}, {}, kEndsPath);
}

void exit_thread(Warp& warp, const Instruction&) { warp.end_lanes(); }

template <Execute End>
void decode_end(Decoding& d) {
  d.take("uni");
  d.emit_effect(End, {}, {}, kEndsPath);
}

void wait_for_earlier_grid(Warp& warp, const Instruction&) { warp.cluster->wait_for_earlier_launch(); }
void let_dependents_start(Warp& warp, const Instruction&) {
  warp.cluster->grid().lets_dependents_start = true;
}

void decode_grid_dependency(Decoding& d) {
  d.require_hopper();
  d.emit_effect(
      d.take_one_of({"wait", "launch_dependents"}) == 0 ? wait_for_earlier_grid : let_dependents_start, {},
      {});
}

}  // namespace

void return_from_routine(Warp& warp, const Instruction&) {
  if (warp.frame->caller == nullptr) return warp.end_lanes();
  pass_variables(warp, *warp.frame, true);
  warp.leave();
}

Family control_instructions() {
  return {{"bra", decode_branch},
          {"brx", decode_indexed_branch},
          {"call", decode_call},
          {"ret", decode_end<return_from_routine>},
          {"exit", decode_end<exit_thread>},
          {"trap", decode_end<trap>},
          {"brkpt", decode_end<trap>},
          {"griddepcontrol", decode_grid_dependency}};
}

}  // namespace kg::ptx
