#include "emu/amdgcn/syntax.hpp"

#include <charconv>
#include <numbers>

#include "emu/common/floats.hpp"

namespace kg::amdgcn {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

bool unwrap(std::string_view& text, std::string_view opening, std::string_view closing) {
  return text.ends_with(closing) && take_prefix(text, opening) && take_suffix(text, closing);
}

/// The next word. Spaces and commas end it, except inside brackets.
std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" ,\t"), text.size()));
  std::size_t length = 0;
  for (int depth = 0; length < text.size(); ++length) {
    const char c = text[length];
    depth += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    if (depth == 0 && (c == ' ' || c == ',' || c == '\t')) break;
  }
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

/// Such as v4, v4.h, s[0:3] or ttmp9.
bool parse_numbered_register(std::string_view text, Operand& operand) {
  const int first_of_file = take_prefix(text, "v")      ? kFirstVector
                            : take_prefix(text, "s")    ? 0
                            : take_prefix(text, "a")    ? kFirstAccumulator
                            : take_prefix(text, "ttmp") ? kFirstTemporary
                                                        : -1;
  if (first_of_file < 0) return false;
  operand.halves = take_suffix(text, ".l")   ? Halves::Low
                   : take_suffix(text, ".h") ? Halves::High
                                             : Halves::Both;
  const std::size_t colon = unwrap(text, "[", "]") ? text.find(':') : std::string_view::npos;
  const std::optional<I64> first = parse_number(text.substr(0, colon));
  const std::optional<I64> last =
      colon == std::string_view::npos ? first : parse_number(text.substr(colon + 1));
  if (!first || !last || *last < *first || *last > 255) return false;
  operand.kind = Operand::Kind::InRegister;
  operand.reg = first_of_file + *first;
  operand.count = *last - *first + 1;
  return true;
}

bool parse_named_operand(std::string_view text, Operand& operand) {
  using enum Operand::Kind;
  struct Named {
    std::string_view name;
    Operand::Kind kind;
    Register reg = kDiscarded;
    U16 count = 1;
    I64 value = 0;
  };
  static constexpr Named kNamed[] = {
      {"vcc", InRegister, kVcc, 2},
      {"vcc_lo", InRegister, kVcc},
      {"vcc_hi", InRegister, kVcc + 1},
      {"exec", InRegister, kExec, 2},
      {"exec_lo", InRegister, kExec},
      {"exec_hi", InRegister, kExec + 1},
      {"off", Off},
      {"null", Null},
      {"m0", InRegister, kM0},
      {"src_scc", InRegister, kScc},
      {"flat_scratch", InRegister, kFlatScratch, 2},
      {"flat_scratch_lo", InRegister, kFlatScratch},
      {"flat_scratch_hi", InRegister, kFlatScratch + 1},
      {"xnack_mask", InRegister, kXnackMask, 2},
      {"xnack_mask_lo", InRegister, kXnackMask},
      {"xnack_mask_hi", InRegister, kXnackMask + 1},
      {"src_shared_base", Integer, kDiscarded, 1, I64{kLdsAperture} << 32},
      {"src_shared_limit", Integer, kDiscarded, 1, I64{kLdsAperture} << 32 | UINT32_MAX},
      {"src_private_base", Integer, kDiscarded, 1, I64{kScratchAperture} << 32},
      {"src_private_limit", Integer, kDiscarded, 1, I64{kScratchAperture} << 32 | UINT32_MAX}};
  const auto* found = std::ranges::find(kNamed, text, &Named::name);
  if (found == std::end(kNamed)) return false;
  operand.kind = found->kind;
  operand.reg = found->reg;
  operand.count = found->count;
  operand.integer = found->value;
  return true;
}

bool parse_constant(std::string_view text, Operand& operand) {
  const bool literal = unwrap(text, "lit(", ")") || text.starts_with("0x");
  if (const std::optional<I64> number = parse_number(text)) {
    operand.kind = literal ? Operand::Kind::Literal : Operand::Kind::Integer;
    operand.integer = *number;
    return true;
  }
  operand.kind = Operand::Kind::Real;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), operand.real, std::chars_format::fixed);
  return error == std::errc{} && end == text.end();
}

std::optional<Operand> parse_operand(std::string_view text) {
  Operand operand;
  const bool is_number = text.size() > 1 && text[1] >= '0' && text[1] <= '9';
  operand.negated = unwrap(text, "neg(", ")") || (!is_number && take_prefix(text, "-"));
  operand.absolute = unwrap(text, "|", "|") || unwrap(text, "abs(", ")");
  operand.sign_extended = unwrap(text, "sext(", ")");
  if (parse_numbered_register(text, operand) || parse_named_operand(text, operand) ||
      parse_constant(text, operand))
    return operand;
  return std::nullopt;
}

Modifier parse_modifier(std::string_view text) {
  const std::size_t end = text.find_first_of(":(");
  if (end == std::string_view::npos) return {text};
  std::string_view value = text.substr(end);
  if (!take_prefix(value, ":")) unwrap(value, "(", ")");
  return {text.substr(0, end), value};
}

}  // namespace

U64 Operand::constant(ValueType type) const {
  if (kind == Kind::Literal && integer >> 32 == 0) {
    if (type == ValueType::Float64) return static_cast<U64>(integer) << 32;
    if (type == ValueType::Int64) return static_cast<I64>(static_cast<I32>(integer));
  }
  if (kind != Kind::Real) return integer;
  // The one constant that is not a power of two is 1/(2 pi), which is printed with few digits.
  constexpr U64 kInverseTwoPi = 0x3FC45F306DC9C882;
  const double value = real > 0.15 && real < 0.16 ? std::bit_cast<double>(kInverseTwoPi) : real;
  if (is_64_bits(type) || type == ValueType::Mask) return std::bit_cast<U64>(value);
  const auto single = static_cast<float>(value);
  if (type == ValueType::Float16 || type == ValueType::HalfPair) return to_half(single);
  if (type == ValueType::Bfloat16 || type == ValueType::BfloatPair) return bits_of(single) >> 16;
  return bits_of(single);
}

Syntax::Syntax(std::string_view line) : mnemonic(take_word(line)) {
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) take_suffix(mnemonic, suffix);
  operands.reserve(5);
  for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
    if (const std::optional<Operand> operand = parse_operand(word)) {
      operands.push_back(*operand);
    } else {
      modifiers.push_back(parse_modifier(word));
    }
  }
}

std::optional<I64> parse_number(std::string_view text) {
  const bool negative = take_prefix(text, "-");
  const int base = take_prefix(text, "0x") ? 16 : 10;
  U64 magnitude = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), magnitude, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return static_cast<I64>(negative ? 0 - magnitude : magnitude);
}

std::vector<std::string_view> list_items(std::string_view text) {
  unwrap(text, "[", "]");
  std::vector<std::string_view> items;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) items.push_back(word);
  return items;
}

}  // namespace kg::amdgcn
