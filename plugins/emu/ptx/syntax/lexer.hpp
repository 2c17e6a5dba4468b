// Cuts PTX into tokens.
#pragma once

#include <string>
#include <string_view>

#include "emu/common/bits.hpp"

namespace kg::ptx {

/// Throws a LoadError that names the line.
[[noreturn]] void reject_line(emu::U32 line, const std::string& why);

class Lexer {
 public:
  enum class Kind : emu::U8 { Name, Dotted, Number, String, Sign, End };

  Lexer(std::string_view text, emu::U32 first_line) : rest_(text), line_(first_line) { advance(); }

  Kind kind() const { return kind_; }
  std::string_view token() const { return token_; }
  emu::U32 line() const { return line_; }

  /// Returns the current token, and moves on.
  std::string_view take();
  /// Moves on if this is the current token.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// `what` says in words what is expected.
  std::string_view expect(Kind kind, const char* what);
  /// At an opening brace: moves past the brace that closes it, and returns the text from one to the other.
  std::string_view skip_braces();

  [[noreturn]] void expected(const std::string& what) const;

 private:
  void advance();
  /// Returns whether there was a comment.
  bool skip_comment();
  std::size_t string_length() const;

  std::string_view rest_, token_;
  Kind kind_ = Kind::End;
  emu::U32 line_;
};

}  // namespace kg::ptx
