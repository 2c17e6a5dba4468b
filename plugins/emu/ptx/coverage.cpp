// The part of Module that tells the harness which of its source has run.
#include "coverage/function_map.hpp"
#include "emu/ptx/module.hpp"
#include "emu/ptx/syntax/parser.hpp"

namespace kg::ptx {
namespace {

bool is_jump(const Statement& statement) {
  return statement.name == "bra" || statement.name == "brx" || statement.name == "ret" ||
         statement.name == "exit";
}

}  // namespace

void Module::describe(const Function& function, const Body& body, std::vector<U32>* pieces,
                      const kg_coverage_sink& sink) const {
  std::map<U64, const char*> users_files;
  for (const auto& [number, path] : tree.files) {
    if (dwarf::SourcePosition{path.c_str(), 1}.is_users()) users_files[number] = path.c_str();
  }
  std::vector<kg_code_place> places;
  U32 piece = 0, last_number = 0;
  bool starts_branch = false;
  for (const Statement& statement : body.statements) {
    const bool is_instruction = statement.kind == Statement::Kind::Instruction;
    // An instruction that a predicate guards is a branch of its own, after which the piece goes on.
    const bool is_guarded = is_instruction && statement.guard && !is_jump(statement);
    const U32 own = pieces == nullptr ? 0 : is_guarded ? ++last_number : piece;
    if (pieces != nullptr) pieces->push_back(own);
    bool is_first = pieces != nullptr && (is_guarded || starts_branch);
    for (I32 at = is_instruction ? statement.index : -1; at >= 0; at = body.source_lines[at].inlined_at) {
      const SourceLine& line = body.source_lines[at];
      if (!users_files.contains(line.file)) continue;
      places.push_back({users_files.at(line.file), static_cast<I32>(line.line), static_cast<I32>(line.column),
                        own, std::exchange(is_first, false) ? 1U : 0U});
    }
    if (is_instruction && !is_guarded) starts_branch = false;
    if (is_instruction ? is_jump(statement) : statement.kind == Statement::Kind::Label && !places.empty()) {
      piece = ++last_number;
      starts_branch = true;
    }
  }
  coverage::describe(sink, coverage::function_id(coverage_key_.value_or(0), function.name), function.name,
                     std::move(places));
}

void Module::report(std::span<const Site> sites, const kg_coverage_sink& sink) {
  if (!coverage_key_) {
    coverage_key_ = coverage::key_of(text);
    for (const auto& [name, function] : tree.functions) {
      if (function.body.empty() || tree.files.empty()) continue;
      try {
        describe(function, parse_body(function), nullptr, sink);
      } catch (const LoadError&) {
        continue;  // If it is ever launched, that case says what is wrong with it.
      }
    }
  }
  const Function* last_function = nullptr;
  U32 last_piece = 0;
  for (const Site site : sites) {
    const auto [function, statement] = place_of(site);
    const Body& body = bodies_.at(function);
    const auto [entry, is_new] = pieces_.try_emplace(function);
    if (is_new) describe(*function, body, &entry->second, sink);
    const U32 piece = entry->second[statement - body.statements.data()];
    if (function == last_function && piece == last_piece) continue;
    sink.ran(sink.host, coverage::function_id(*coverage_key_, function->name), piece);
    last_function = function;
    last_piece = piece;
  }
}

}  // namespace kg::ptx
