#include "emu/ptx/syntax/parser.hpp"

#include <charconv>

#include <array>

#include "emu/ptx/syntax/terms.hpp"

namespace kg::ptx {
namespace {

using Token = Lexer::Kind;

constexpr U64 kMostVariableBytes = U64{1} << 32, kLargestAlignment = 1 << 16;

std::optional<Space> space_named(std::string_view directive) {
  static const std::map<std::string_view, Space> spaces = {
      {".global", Space::Global},  {".shared", Space::Shared},   {".local", Space::Local},
      {".const", Space::Constant}, {".param", Space::Parameter}, {".reg", Space::Register}};
  const auto found = spaces.find(directive);
  return found != spaces.end() ? std::optional(found->second) : std::nullopt;
}

void skip_past(Lexer& lexer, std::string_view end) {
  while (!lexer.accept(end)) {
    if (lexer.kind() == Token::End) lexer.expect(end);
    lexer.take();
  }
}

/// What stands between the space and the name.
Declaration parse_qualifiers(Lexer& lexer) {
  const std::optional<Space> space = space_named(lexer.token());
  if (!space) lexer.expected("a declaration");
  Declaration declared{.space = *space, .line = lexer.line()};
  lexer.take();
  // What follows .ptr is about the memory that a parameter points at.
  for (bool is_pointer = false; lexer.kind() == Token::Dotted;) {
    if (const std::optional<Type> type = Type::named(lexer.token().substr(1))) {
      declared.type = *type;
      lexer.take();
    } else if (lexer.accept(".align")) {
      const U64 alignment = parse_integer(lexer);
      if (!std::has_single_bit(alignment) || alignment > kLargestAlignment)
        reject_line(declared.line, "an alignment must be a power of two, up to 65536");
      if (!is_pointer) declared.alignment = alignment;
    } else if (lexer.accept(".attribute")) {
      lexer.expect("(");
      declared.is_managed = lexer.token() == ".managed";
      skip_past(lexer, ")");
    } else if (lexer.accept(".ptr") || (is_pointer && space_named(lexer.take()))) {
      is_pointer = true;
    } else {
      lexer.expected("a scalar type");
    }
  }
  if (declared.alignment == 0) declared.alignment = std::max(declared.type.bytes(), 1U);
  return declared;
}

void flatten(Term term, std::vector<Term>& into) {
  if (term.kind != Term::Kind::List) return into.push_back(std::move(term));
  for (Term& item : term.items) flatten(std::move(item), into);
}

Declaration parse_declarator(Lexer& lexer, Declaration declared) {
  declared.name = lexer.expect(Token::Name, "a name");
  if (lexer.accept("<")) {
    declared.numbered = parse_integer(lexer);
    lexer.expect(">");
  }
  while (lexer.accept("[")) {
    const U64 extent = lexer.token() == "]" ? 0 : parse_term(lexer).value;
    declared.elements *= extent;
    if (extent >= kMostVariableBytes || declared.elements >= kMostVariableBytes ||
        declared.bytes() >= kMostVariableBytes)
      reject_line(declared.line, "a variable must be smaller than 4 GiB");
    lexer.expect("]");
  }
  if (lexer.accept("=")) flatten(parse_term(lexer), declared.initial);
  if (declared.elements == 0) declared.elements = declared.initial.size();
  if (declared.initial.size() > declared.elements)
    reject_line(declared.line, "there are more initial values than elements");
  return declared;
}

void parse_declarations(Lexer& lexer, bool is_extern, std::vector<Declaration>& into) {
  Declaration common = parse_qualifiers(lexer);
  common.is_extern = is_extern;
  do {
    into.push_back(parse_declarator(lexer, common));
  } while (lexer.accept(","));
  lexer.expect(";");
}

std::vector<Declaration> parse_parameters(Lexer& lexer) {
  std::vector<Declaration> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    parameters.push_back(parse_declarator(lexer, parse_qualifiers(lexer)));
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

void parse_function(Lexer& lexer, Tree& tree) {
  Function function{.is_kernel = lexer.take() == ".entry"};
  function.results = parse_parameters(lexer);
  function.name = lexer.expect(Token::Name, "a function's name");
  function.parameters = parse_parameters(lexer);
  while (lexer.kind() == Token::Dotted) {
    if (lexer.accept(".pragma")) {
      skip_past(lexer, ";");
      continue;
    }
    std::vector<U64>& values = function.directives[lexer.take().substr(1)];
    for (bool more = lexer.kind() == Token::Number; more; more = lexer.accept(","))
      values.push_back(parse_integer(lexer));
  }
  function.body_line = lexer.line();
  if (!lexer.accept(";")) function.body = lexer.skip_braces();
  Function& known = tree.functions[function.name];
  if (known.body.empty()) known = std::move(function);
}

/// nvcc writes each byte that is not ASCII as three octal digits after a backslash.
std::string unescaped(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, 3);
    U8 byte = text[i];
    if (byte == '\\' && digits.size() == 3 &&
        std::from_chars(digits.begin(), digits.end(), byte, 8).ptr == digits.end())
      i += 3;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

void parse_file(Lexer& lexer, Tree& tree) {
  std::string& path = tree.files[parse_integer(lexer)];
  // The folder may be given apart.
  do {
    const std::string_view quoted = lexer.expect(Token::String, "a file's name");
    path.append(path.empty() ? "" : "/").append(unescaped(quoted.substr(1, quoted.size() - 2)));
  } while (lexer.kind() == Token::String);
  while (lexer.accept(",")) parse_integer(lexer);
}

void parse_alias(Lexer& lexer, Tree& tree) {
  const std::string_view alias = lexer.expect(Token::Name, "a function's name");
  lexer.expect(",");
  if (!tree.functions.contains(lexer.token())) lexer.expected("a function's name");
  tree.functions[alias] = tree.functions[lexer.take()];
  tree.functions[alias].name = alias;
  lexer.expect(";");
}

void parse_directive(Lexer& lexer, Tree& tree) {
  if (lexer.accept(".target")) {
    tree.target = lexer.expect(Token::Name, "an arch");
    while (lexer.accept(",")) lexer.take();
  } else if (lexer.accept(".address_size")) {
    lexer.expect("64");
  } else if (lexer.accept(".file")) {
    parse_file(lexer, tree);
  } else if (lexer.accept(".section")) {
    const bool has_strings = lexer.take() == ".debug_str";
    const std::string_view body = lexer.skip_braces();
    if (has_strings) tree.debug_strings = body;
  } else if (lexer.accept(".pragma")) {
    skip_past(lexer, ";");
  } else if (lexer.accept(".alias")) {
    parse_alias(lexer, tree);
  } else {
    const bool is_extern = lexer.accept(".extern");
    if (lexer.token() == ".visible" || lexer.token() == ".weak" || lexer.token() == ".common") lexer.take();
    if (lexer.token() == ".entry" || lexer.token() == ".func") return parse_function(lexer, tree);
    parse_declarations(lexer, is_extern, tree.variables);
  }
}

class BodyParser {
 public:
  explicit BodyParser(const Function& function) : lexer_(function.body, function.body_line) {}

  Body parse() && {
    for (int depth = 0; lexer_.kind() != Token::End;) {
      if (lexer_.token() == "{" || lexer_.token() == "}") {
        const bool opens = lexer_.token() == "{";
        add(opens ? Statement::Kind::Open : Statement::Kind::Close);
        depth += opens ? 1 : -1;
        if (depth > kDeepestNesting) reject_line(lexer_.line(), "it nests more than 200 deep");
        lexer_.take();
        if (depth == 0) break;
      } else if (lexer_.accept(".loc")) {
        parse_source_line();
      } else if (lexer_.accept(".pragma")) {
        skip_past(lexer_, ";");
      } else if (lexer_.kind() == Token::Dotted) {
        parse_local_declarations();
      } else if (!lexer_.accept(";")) {
        parse_instruction_or_label();
      }
    }
    return std::move(body_);
  }

 private:
  using Position = std::array<U64, 3>;

  Statement& add(Statement::Kind kind) {
    return body_.statements.emplace_back(Statement{kind, lexer_.line()});
  }
  Position parse_position() { return {parse_integer(lexer_), parse_integer(lexer_), parse_integer(lexer_)}; }

  I32 add_source_line(const Position& at, std::string_view function, I32 inlined_at) {
    body_.source_lines.push_back(
        {static_cast<U32>(at[0]), static_cast<U32>(at[1]), static_cast<U32>(at[2]), function, inlined_at});
    return latest_[at] = static_cast<I32>(body_.source_lines.size()) - 1;
  }

  /// A call that was inlined is named by its position, and is the latest line there.
  void parse_source_line() {
    const Position own = parse_position();
    std::string_view function;
    I32 inlined_at = -1;
    while (lexer_.accept(",")) {
      if (lexer_.accept("function_name")) {
        function = parse_term(lexer_).name;
        continue;
      }
      lexer_.expect("inlined_at");
      const Position call = parse_position();
      inlined_at = latest_.contains(call) ? latest_[call] : add_source_line(call, {}, -1);
    }
    // Line 0 marks what the compiler made of several lines. The line before is the best guess.
    if (own[1] != 0) current_line_ = add_source_line(own, function, inlined_at);
  }

  void parse_local_declarations() {
    const std::size_t first = body_.declarations.size();
    parse_declarations(lexer_, lexer_.accept(".extern"), body_.declarations);
    for (std::size_t i = first; i < body_.declarations.size(); ++i)
      add(Statement::Kind::Declaration).index = static_cast<I32>(i);
  }

  void parse_instruction_or_label() {
    Statement& statement = add(Statement::Kind::Instruction);
    if (lexer_.accept("@")) statement.guard = parse_term(lexer_);
    statement.name = lexer_.expect(Token::Name, "an instruction");
    if (lexer_.accept(":")) {
      statement.kind = Statement::Kind::Label;
      if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) return skip_past(lexer_, ";");
      if (!lexer_.accept(".branchtargets")) return;
      statement.kind = Statement::Kind::Targets;
    }
    statement.index = current_line_;
    while (lexer_.kind() == Token::Dotted) statement.modifiers.push_back(lexer_.take().substr(1));
    if (lexer_.accept(";")) return;
    do {
      const bool is_list = statement.name == "call" && lexer_.accept("(");
      statement.operands.push_back(is_list ? Term{.kind = Term::Kind::List, .items = parse_terms(lexer_, ")")}
                                           : parse_term(lexer_));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  Lexer lexer_;
  Body body_;
  std::map<Position, I32> latest_;
  I32 current_line_ = -1;
};

}  // namespace

std::optional<Type> Type::named(std::string_view name) {
  using enum Kind;
  static const std::map<std::string_view, Type> types = {{"b1", {Bits, 1}},
                                                         {"b8", {Bits, 8}},
                                                         {"b16", {Bits, 16}},
                                                         {"b32", {Bits, 32}},
                                                         {"b64", {Bits, 64}},
                                                         {"b128", {Bits, 128}},
                                                         {"u2", {Unsigned, 2}},
                                                         {"u4", {Unsigned, 4}},
                                                         {"u8", {Unsigned, 8}},
                                                         {"u16", {Unsigned, 16}},
                                                         {"u32", {Unsigned, 32}},
                                                         {"u64", {Unsigned, 64}},
                                                         {"s2", {Signed, 2}},
                                                         {"s4", {Signed, 4}},
                                                         {"s8", {Signed, 8}},
                                                         {"s16", {Signed, 16}},
                                                         {"s32", {Signed, 32}},
                                                         {"s64", {Signed, 64}},
                                                         {"f16", {Float, 16}},
                                                         {"f32", {Float, 32}},
                                                         {"f64", {Float, 64}},
                                                         {"bf16", {Bfloat, 16}},
                                                         {"tf32", {Tf32, 32}},
                                                         {"e4m3", {E4m3, 8}},
                                                         {"e5m2", {E5m2, 8}},
                                                         {"pred", {Predicate, 1}},
                                                         {"f16x2", {Float, 16, 2}},
                                                         {"bf16x2", {Bfloat, 16, 2}},
                                                         {"e4m3x2", {E4m3, 8, 2}},
                                                         {"e5m2x2", {E5m2, 8, 2}},
                                                         {"u16x2", {Unsigned, 16, 2}},
                                                         {"s16x2", {Signed, 16, 2}}};
  const auto found = types.find(name);
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

Tree parse_module(std::string_view text) {
  Lexer lexer(text, 1);
  lexer.expect(".version");
  lexer.expect(Token::Number, "a version");
  Tree tree;
  while (lexer.kind() != Token::End) parse_directive(lexer, tree);
  return tree;
}

Body parse_body(const Function& function) { return BodyParser(function).parse(); }

std::string debug_string(const Tree& tree, std::string_view label) {
  const std::size_t at = label.empty() ? label.npos : tree.debug_strings.find(std::string(label) + ":");
  if (at == label.npos) return "";
  std::string text;
  Lexer lexer(tree.debug_strings.substr(at + label.size() + 1), 0);
  while (lexer.accept(".b8") || lexer.accept(",")) {
    const auto sign = static_cast<char>(parse_integer(lexer));
    if (sign == '\0') break;
    text += sign;
  }
  return text;
}

}  // namespace kg::ptx
