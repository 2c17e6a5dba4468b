#include "emu/ptx/decoding.hpp"

#include "emu/ptx/instructions/families.hpp"
#include "emu/ptx/syntax/lexer.hpp"

namespace kg::ptx {
namespace {

Decode decoder_of(std::string_view opcode) {
  static const auto* const all = [] {
    auto* table = new std::unordered_map<std::string_view, Decode>;
    for (const auto family : kFamilies) {
      for (const auto& entry : family()) table->insert(entry);
    }
    return table;
  }();
  const auto found = all->find(opcode);
  Decoding::require(found != all->end());
  return found->second;
}

void reach_what_is_not_emulated(Warp& warp, const Instruction& instruction) {
  warp.report(instruction).unsupported("the instruction " + warp.module().opcode_at(instruction.site));
}

void frame_address(Warp& warp, const Instruction& instruction) {
  warp.broadcast<U64>(instruction.result(), warp.frame->stack_offset + instruction.offset);
}

void parameter_address(Warp& warp, const Instruction& instruction) {
  warp.broadcast<U64>(instruction.result(), warp.launch().parameters.begin + instruction.offset);
}

}  // namespace

Decoding::Decoding(RoutineDecoder& decoder, const Statement& statement)
    : decoder(decoder),
      statement_(statement),
      modifiers_(statement.modifiers),
      site_(kernel().module.add_site(*decoder.routine.function, statement)),
      first_(decoder.draft.code.size()) {}

std::string_view Decoding::take_if(const std::function<bool(std::string_view)>& matches) {
  const auto found = std::ranges::find_if(modifiers_, matches);
  if (found == modifiers_.end()) return {};
  const std::string_view taken = *found;
  modifiers_.erase(found);
  return taken;
}

bool Decoding::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

int Decoding::take_one_of(std::initializer_list<std::string_view> choices, std::optional<int> otherwise) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) return otherwise ? *otherwise : throw Refusal{};
  const auto index = std::ranges::find(choices, *found) - choices.begin();
  modifiers_.erase(found);
  return static_cast<int>(index);
}

void Decoding::take_hints() {
  take_one_of({"ca", "cg", "cs", "lu", "wb", "wt"}, 0);
  std::erase_if(modifiers_,
                [](std::string_view one) { return one.starts_with("L1") || one.starts_with("L2"); });
}

std::optional<Type> Decoding::take_type_if_any() {
  return Type::named(take_if([](std::string_view one) { return Type::named(one).has_value(); }));
}

Type Decoding::take_type() {
  const std::optional<Type> type = take_type_if_any();
  if (!type || type->bits > 64) refuse();
  return *type;
}

Space Decoding::take_space() {
  using enum Space;
  constexpr Space kSpaces[] = {Global,   Shared,    Shared,    Shared,    Local,
                               Constant, Parameter, Parameter, Parameter, Generic};
  return kSpaces[take_one_of({"global", "shared", "shared::cta", "shared::cluster", "local", "const", "param",
                              "param::entry", "param::func"},
                             9)];
}

unsigned Decoding::take_vector() { return 1U << (take_one_of({"v2", "v4", "v8"}, -1) + 1); }

Modifiers Decoding::take_float_modifiers() {
  return {.flushes = take("ftz"),
          .saturates = take("sat"),
          .relu = take("relu"),
          .rounding = static_cast<U8>(take_one_of({"rn", "rp", "rm", "rz"}, 0))};
}

const Term& Decoding::term(std::size_t index) const {
  require(index < count());
  return statement_.operands[index];
}

std::span<const Term> Decoding::items(const Term& term, std::size_t count) {
  const std::span<const Term> all =
      term.kind == Term::Kind::List ? std::span(term.items) : std::span(&term, 1);
  require(count == 0 || all.size() == count);
  return all;
}

U64 Decoding::integer(std::size_t index) const {
  require(term(index).kind == Term::Kind::Integer);
  return term(index).value;
}

std::optional<Type> Decoding::register_type(const Term& term) {
  const Symbol symbol = term.kind == Term::Kind::Name ? decoder.find(term.name) : Symbol{};
  return symbol.kind == Symbol::Kind::Register ? std::optional(symbol.declaration->type) : std::nullopt;
}

Operand Decoding::register_of(const Symbol& symbol) const {
  require(symbol.kind == Symbol::Kind::Register && symbol.declaration->type.bits <= 64);
  return Operand::of_row(symbol.value, symbol.declaration->type.is_wide() ? Operand::kWide : 0);
}

Operand Decoding::resized(Operand value, Type type) {
  return value.is_wide() == type.is_wide() ? value : computed(resizer(type.is_wide(), false), type, {value});
}

Operand Decoding::source_named(const Term& term, Type type) {
  const Symbol symbol = decoder.find(term.name);
  switch (symbol.kind) {
    case Symbol::Kind::Shared:
      return decoder.builder.shared_address(*symbol.declaration, type.is_wide());
    case Symbol::Kind::InMemory:
      require(type.is_wide());
      return constant(symbol.value, type);
    case Symbol::Kind::InFrame:
    case Symbol::Kind::KernelParameter: {
      const bool is_local = symbol.kind == Symbol::Kind::InFrame;
      require(is_local || type.is_wide());
      const Operand address = computed(is_local ? frame_address : parameter_address, kB64, {});
      decoder.draft.code.back().instruction.offset = static_cast<I64>(symbol.value);
      return resized(address, type);
    }
    case Symbol::Kind::Unknown:
      return resized(special_register(*this, term.name), type);
    default:
      return resized(register_of(symbol), type);
  }
}

Operand Decoding::source(const Term& term, Type type) {
  if (term.kind == Term::Kind::List) return source(items(term, 1).front(), type);
  require(term.kind < Term::Kind::List);
  if (term.kind != Term::Kind::Name) return constant(literal_bits(term, type), type);
  const Operand value = source_named(term, type);
  if (term.is_negated) return computed(logic(Logic::Xor, false), type, {value, constant(kAllLanes)});
  return term.value == 0 ? value : computed(adder(type.is_wide()), type, {value, constant(term.value, type)});
}

Operands Decoding::sources(std::size_t index, Type type, std::size_t count) {
  Operands all;
  for (const Term& item : items(term(index), count)) all.push_back(source(item, type));
  return all;
}

Operand Decoding::result(const Term& term, Type type) {
  if (term.kind == Term::Kind::List) return result(items(term, 1).front(), type);
  require(term.kind == Term::Kind::Name);
  if (term.name == "_") return scratch(type);
  const Operand own = register_of(decoder.find(term.name));
  if (own.is_wide() == type.is_wide()) return own;
  return resizings_.emplace_back(Resizing{scratch(type), own, type}).from;
}

Operands Decoding::results(std::size_t index, Type type, std::size_t count) {
  Operands all;
  for (const Term& item : items(term(index), count)) all.push_back(result(item, type));
  return all;
}

std::pair<Operand, Operand> Decoding::result_pair(Type first, Type second) {
  if (term(0).kind != Term::Kind::Pair) return {result(0, first), scratch(second)};
  return {result(term(0).items[0], first), result(term(0).items[1], second)};
}

MemoryOperand Decoding::memory(std::size_t index, Space space) {
  require(term(index).kind == Term::Kind::Address && !term(index).items.empty());
  Term base = term(index).items.front();
  const auto offset = static_cast<I64>(std::exchange(base.value, 0));
  const Symbol::Kind kind =
      base.kind == Term::Kind::Name ? decoder.find(base.name).kind : Symbol::Kind::Unknown;
  if (kind == Symbol::Kind::Shared) space = Space::Shared;
  if (kind == Symbol::Kind::InFrame) space = Space::Local;
  if (space == Space::Constant || space == Space::Parameter) space = Space::Global;
  return {source(base, space == Space::Shared ? kB32 : kB64), offset, space};
}

Operand Decoding::shared_place(std::size_t index, Space space) {
  const MemoryOperand place = memory(index, space);
  const Operand base = place.space == Space::Shared ? place.base : resized(place.base, kB32);
  return place.offset == 0 ? base : computed(adder(false), kB32, {base, constant(place.offset)});
}

Instruction& Decoding::emit(Execute execute, const Operands& results, const Operands& sources,
                            Modifiers modifiers) {
  constexpr std::size_t kMostOperands = 1024;
  require(execute != nullptr && results.size() + sources.size() <= kMostOperands);
  emitted_.push_back(decoder.draft.code.size());
  DraftInstruction& drafted =
      decoder.draft.code.emplace_back(DraftInstruction{{.execute = execute,
                                                        .result_count = static_cast<U16>(results.size()),
                                                        .source_count = static_cast<U16>(sources.size()),
                                                        .modifiers = modifiers,
                                                        .site = site_},
                                                       results});
  drafted.operands.insert(drafted.operands.end(), sources.begin(), sources.end());
  return drafted.instruction;
}

Instruction& Decoding::emit_typed(Execute execute, Type type, std::initializer_list<Type> types,
                                  Modifiers modifiers) {
  require(count() == types.size() + 1);
  Operands all;
  for (const Type one : types) all.push_back(source(all.size() + 1, one));
  return emit(execute, {result(0, type)}, all, modifiers);
}

Instruction& Decoding::emit_effect(Execute execute, const Operands& results, const Operands& sources,
                                   Traits more) {
  Instruction& instruction = emit(execute, results, sources);
  instruction.traits = kHasEffect | more;
  instruction.control_sources = sources.size();
  return instruction;
}

Instruction& Decoding::emit_access(Execute execute, const Operands& results, const MemoryOperand& place,
                                   Operands data) {
  data.insert(data.begin(), place.base);
  Instruction& instruction = emit_effect(execute, results, data);
  instruction.control_sources = 1;
  instruction.offset = place.offset;
  instruction.space = place.space;
  return instruction;
}

void Decoding::emit_convergence() {
  take("sync");
  take("aligned");
  emit_effect(converge_whole_warp, {}, {}, kMayWait);
}

Operand Decoding::computed(Execute execute, Type type, const Operands& sources, Modifiers modifiers) {
  const Operand value = scratch(type);
  emit(execute, {value}, sources, modifiers);
  emitted_.pop_back();
  return value;
}

void Decoding::emit_branch(std::size_t label, std::optional<Operand> guard) {
  Instruction& jump = emit_effect(branch, {}, {}, kBranches);
  jump.is_guarded = guard.has_value();
  jump.guard = guard.value_or(Operand{});
  decoder.draft.code.back().label = label;
}

void Decoding::apply_guard() {
  if (!statement_.guard || emitted_.empty()) return;
  const Operand guard = register_of(decoder.find(statement_.guard->name));
  require(!guard.is_wide());
  std::vector<DraftInstruction>& code = decoder.draft.code;
  Lanes flips = statement_.guard->is_negated ? kAllLanes : 0;
  std::size_t guarded = emitted_.front();
  if (emitted_.size() > 1 || code[guarded].instruction.is(kMayWait) || code[guarded].instruction.is_guarded) {
    emit_branch(0);
    code.back().label = decoder.add_label();
    std::rotate(code.begin() + static_cast<std::ptrdiff_t>(first_), code.end() - 1, code.end());
    guarded = first_;
    flips = ~flips;
  }
  Instruction& instruction = code[guarded].instruction;
  instruction.is_guarded = true;
  instruction.guard = guard;
  instruction.guard_flips = flips;
}

void decode_instruction(RoutineDecoder& decoder, const Statement& statement) {
  Decoding decoding(decoder, statement);
  try {
    decoder_of(statement.name)(decoding);
    Decoding::require(decoding.modifiers_.empty());
    if (!decoding.emitted_.empty())
      decoder.draft.code[decoding.emitted_.back()].instruction.is_counted = true;
    for (const auto& [from, to, type] : decoding.resizings_)
      decoding.emit(resizer(to.is_wide(), type.is_signed()), {to}, {from}).traits = kMoves;
  } catch (const Decoding::Refusal&) {
    decoder.draft.code.erase(decoder.draft.code.begin() + static_cast<std::ptrdiff_t>(decoding.first_),
                             decoder.draft.code.end());
    decoding.emitted_.clear();
    decoding.emit_effect(reach_what_is_not_emulated, {}, {}, kEndsPath);
  }
  try {
    decoding.apply_guard();
  } catch (const Decoding::Refusal&) {
    reject_line(statement.line, "its guard is no predicate");
  }
}

}  // namespace kg::ptx
