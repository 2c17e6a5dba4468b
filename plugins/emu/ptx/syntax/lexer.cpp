#include "emu/ptx/syntax/lexer.hpp"

#include "device/text.hpp"
#include "emu/common/load_error.hpp"

namespace kg::ptx {
namespace {

bool is_digit(char sign) { return sign >= '0' && sign <= '9'; }
bool is_in_word(char sign) {
  return is_digit(sign) || ((sign | 0x20) >= 'a' && (sign | 0x20) <= 'z') || sign == '_' || sign == '$';
}

/// A word may have parts, as "shared::cta" has.
std::size_t word_length(std::string_view text) {
  std::size_t length = 1;
  while (length < text.size()) {
    const std::size_t step = is_in_word(text[length]) ? 1 : text.substr(length, 2) == "::" ? 2 : 0;
    if (step == 0) break;
    length += step;
  }
  return length;
}

std::size_t number_length(std::string_view text) {
  const bool is_decimal = text.size() < 2 || std::string_view("xXfFdDbB").find(text[1]) == text.npos;
  const auto continues = [&](std::size_t at) {
    const bool follows_exponent = is_decimal && (text[at - 1] | 0x20) == 'e';
    return is_in_word(text[at]) || text[at] == '.' ||
           (follows_exponent && (text[at] == '+' || text[at] == '-'));
  };
  std::size_t length = 1;
  while (length < text.size() && continues(length)) ++length;
  return length;
}

}  // namespace

void reject_line(emu::U32 line, const std::string& why) {
  // A GPU's compiler may accept what this parser does not, so this is no fault of the program's.
  throw emu::LoadError(emu::LoadError::Cause::Unsupported,
                       device::text("line %u of its PTX: %s", line, why.c_str()));
}

bool Lexer::skip_comment() {
  if (rest_.starts_with("//")) {
    rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    return true;
  }
  if (!rest_.starts_with("/*")) return false;
  const std::size_t end = rest_.find("*/", 2);
  if (end == rest_.npos) reject_line(line_, "a comment is never closed");
  line_ += std::ranges::count(rest_.substr(0, end), '\n');
  rest_.remove_prefix(end + 2);
  return true;
}

std::size_t Lexer::string_length() const {
  std::size_t length = 1;
  while (length < rest_.size() && rest_[length] != '"' && rest_[length] != '\n')
    length += rest_[length] == '\\' ? 2 : 1;
  if (length >= rest_.size() || rest_[length] != '"') reject_line(line_, "a string is never closed");
  return length + 1;
}

void Lexer::advance() {
  do {
    for (; !rest_.empty() && static_cast<unsigned char>(rest_.front()) <= ' '; rest_.remove_prefix(1))
      line_ += rest_.front() == '\n' ? 1 : 0;
  } while (skip_comment());

  const char first = rest_.empty() ? '\0' : rest_.front();
  const bool word_follows = rest_.size() > 1 && is_in_word(rest_[1]);
  kind_ = rest_.empty()                                         ? Kind::End
          : is_digit(first)                                     ? Kind::Number
          : is_in_word(first) || (first == '%' && word_follows) ? Kind::Name
          : first == '.' && word_follows                        ? Kind::Dotted
          : first == '"'                                        ? Kind::String
                                                                : Kind::Sign;
  const std::size_t length = kind_ <= Kind::Dotted                                ? word_length(rest_)
                             : kind_ == Kind::Number                              ? number_length(rest_)
                             : kind_ == Kind::String                              ? string_length()
                             : rest_.starts_with("<<") || rest_.starts_with(">>") ? 2
                                                                                  : 1;
  token_ = rest_.substr(0, length);
  rest_.remove_prefix(token_.size());
}

std::string_view Lexer::take() {
  const std::string_view taken = token_;
  advance();
  return taken;
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) expected("'" + std::string(token) + "'");
}

std::string_view Lexer::expect(Kind kind, const char* what) {
  if (kind_ != kind) expected(what);
  return take();
}

void Lexer::expected(const std::string& what) const {
  constexpr std::size_t kMostQuoted = 40;
  const auto first = static_cast<unsigned char>(token_.empty() ? ' ' : token_.front());
  const std::string found = kind_ == Kind::End ? "the end"
                            : first > '~'      ? device::text("the byte 0x%02X", first)
                                               : "'" + std::string(token_.substr(0, kMostQuoted)) + "'";
  reject_line(line_, "expected " + what + ", not " + found);
}

std::string_view Lexer::skip_braces() {
  if (token_ != "{") expected("'{'");
  const char* const begin = token_.data();
  const emu::U32 first_line = line_;
  for (std::size_t depth = 1; depth != 0;) {
    if (rest_.empty()) reject_line(first_line, "this '{' is never closed");
    const char sign = rest_.front();
    if (sign == '/' && skip_comment()) continue;
    depth += sign == '{' ? 1 : sign == '}' ? -1 : 0;
    line_ += sign == '\n' ? 1 : 0;
    rest_.remove_prefix(sign == '"' ? string_length() : 1);
  }
  const std::string_view text(begin, rest_.data() - begin);
  advance();
  return text;
}

}  // namespace kg::ptx
