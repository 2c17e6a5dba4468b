#include "emu/ptx/syntax/terms.hpp"

#include <charconv>

namespace kg::ptx {
namespace {

Term number_of(Lexer& lexer) {
  std::string_view digits = lexer.token();
  const char prefix = digits.size() > 2 && digits[0] == '0' ? static_cast<char>(digits[1] | 0x20) : '\0';
  const bool has_prefix = prefix == 'x' || prefix == 'b' || prefix == 'f' || prefix == 'd';
  Term term{prefix == 'f' ? Term::Kind::Single : prefix == 'd' ? Term::Kind::Double : Term::Kind::Integer};
  if (has_prefix) digits.remove_prefix(2);
  if (digits.ends_with('U')) digits.remove_suffix(1);
  std::from_chars_result read{};
  if (!has_prefix && digits.find_first_of(".eE") != digits.npos) {
    double value = 0;
    read = std::from_chars(digits.begin(), digits.end(), value);
    term = {.kind = Term::Kind::Double, .value = std::bit_cast<U64>(value)};
  } else {
    const int base = prefix == 'b' ? 2 : has_prefix ? 16 : digits.starts_with('0') ? 8 : 10;
    read = std::from_chars(digits.begin(), digits.end(), term.value, base);
  }
  if (read.ec != std::errc{} || read.ptr != digits.end()) lexer.expected("a number of at most 64 bits");
  lexer.take();
  return term;
}

Term parse_name(Lexer& lexer) {
  Term term{Term::Kind::Name, lexer.take()};
  if (term.name == "WARP_SZ") return {.value = 32};
  if (lexer.kind() == Lexer::Kind::Dotted && lexer.token().begin() == term.name.end())
    term.name = {term.name.begin(), lexer.take().end()};
  return term;
}

Term parse_parenthesised(Lexer& lexer, int depth) {
  Term term = parse_term(lexer, depth + 1);
  lexer.expect(")");
  return term;
}

Term parse_unary(Lexer& lexer, int depth) {
  if (depth > kDeepestNesting) reject_line(lexer.line(), "it nests more than 200 deep");
  if (lexer.kind() == Lexer::Kind::Name) {
    Term term = parse_name(lexer);
    // Global and constant addresses are generic ones already.
    return term.name == "generic" && lexer.accept("(") ? parse_parenthesised(lexer, depth) : term;
  }
  if (lexer.kind() == Lexer::Kind::Number) {
    Term number = number_of(lexer);
    if (!lexer.accept("(")) return number;
    Term masked = parse_parenthesised(lexer, depth);
    masked.byte_mask = number.value;
    return masked;
  }
  if (lexer.accept("(")) return parse_parenthesised(lexer, depth);
  if (lexer.accept("{")) return {.kind = Term::Kind::List, .items = parse_terms(lexer, "}", depth + 1)};
  if (lexer.accept("[")) return {.kind = Term::Kind::Address, .items = parse_terms(lexer, "]", depth + 1)};
  if (lexer.token().size() != 1 || std::string_view("+-!~").find(lexer.token()) == std::string_view::npos)
    lexer.expected("an operand");

  const char sign = lexer.take().front();
  Term term = parse_unary(lexer, depth + 1);
  if (term.kind == Term::Kind::Integer) {
    term.value = sign == '-'   ? -term.value
                 : sign == '~' ? ~term.value
                 : sign == '!' ? term.value == 0
                               : term.value;
  } else if (term.kind == Term::Kind::Name && sign == '!') {
    term.is_negated = true;
  } else if ((term.kind == Term::Kind::Single || term.kind == Term::Kind::Double) && sign == '-') {
    term.value ^= U64{1} << (term.kind == Term::Kind::Single ? 31 : 63);
  } else {
    reject_line(lexer.line(), std::string("'") + sign + "' cannot stand before this operand");
  }
  return term;
}

/// 0 for what is no binary operator.
int precedence_of(std::string_view sign) {
  constexpr std::pair<std::string_view, int> kOperators[] = {
      {"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4}, {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}, {"%", 6}};
  const auto* found = std::ranges::find(kOperators, sign, &std::pair<std::string_view, int>::first);
  return found != std::end(kOperators) ? found->second : 0;
}

Term combined(Term left, char sign, Term right, U32 line) {
  if (sign == '|' && right.kind == Term::Kind::Name && left.kind != Term::Kind::Pair)
    return {.kind = Term::Kind::Pair, .items = {std::move(left), std::move(right)}};
  const bool adds_to_name = left.kind == Term::Kind::Name && (sign == '+' || sign == '-');
  if (right.kind != Term::Kind::Integer || (left.kind != Term::Kind::Integer && !adds_to_name))
    reject_line(line, "only integers can be computed with, or added to a name");
  const U64 a = left.value, b = right.value;
  const auto signed_a = static_cast<I64>(a), signed_b = static_cast<I64>(b);
  if ((sign == '/' || sign == '%') && signed_b <= 0) reject_line(line, "a divisor is not positive");
  left.value = sign == '|'   ? a | b
               : sign == '^' ? a ^ b
               : sign == '&' ? a & b
               : sign == '<' ? a << b % 64
               : sign == '>' ? signed_a >> b % 64
               : sign == '+' ? a + b
               : sign == '-' ? a - b
               : sign == '*' ? a * b
               : sign == '/' ? signed_a / signed_b
                             : a % b;
  return left;
}

Term parse_binary(Lexer& lexer, int least_precedence, int depth) {
  Term left = parse_unary(lexer, depth);
  for (int precedence = 0; (precedence = precedence_of(lexer.token())) >= least_precedence;) {
    const char sign = lexer.take().front();
    Term right = parse_binary(lexer, precedence + 1, depth);
    left = combined(std::move(left), sign, std::move(right), lexer.line());
  }
  return left;
}

}  // namespace

U64 parse_integer(Lexer& lexer) {
  if (lexer.kind() != Lexer::Kind::Number) lexer.expected("a number");
  return number_of(lexer).value;
}

Term parse_term(Lexer& lexer, int depth) { return parse_binary(lexer, 1, depth); }

std::vector<Term> parse_terms(Lexer& lexer, std::string_view end, int depth) {
  std::vector<Term> terms;
  if (lexer.accept(end)) return terms;
  do {
    terms.push_back(parse_term(lexer, depth));
  } while (lexer.accept(","));
  lexer.expect(end);
  return terms;
}

}  // namespace kg::ptx
