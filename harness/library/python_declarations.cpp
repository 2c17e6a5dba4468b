// Finds the functions of a Python file by their indentation.
#include <algorithm>
#include <cctype>
#include <span>

#include "library/declarations.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace kg::library {
namespace {

/// One statement, which brackets or a long string may spread over several lines.
struct LogicalLine {
  int first_line = 0, last_line = 0;
  std::size_t indent = 0;
  std::vector<std::string_view> tokens;
};

bool is_part_of_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::size_t length_of_token(std::string_view rest) {
  if (is_part_of_name(rest[0])) return std::ranges::find_if_not(rest, is_part_of_name) - rest.begin();
  if (rest[0] != '"' && rest[0] != '\'') return 1;
  const std::string_view quote = rest.substr(0, rest.starts_with(std::string(3, rest[0])) ? 3 : 1);
  std::size_t end = quote.size();
  while (end < rest.size() && !rest.substr(end).starts_with(quote)) end += rest[end] == '\\' ? 2 : 1;
  return std::min(end + quote.size(), rest.size());
}

std::vector<LogicalLine> logical_lines(std::string_view text) {
  std::vector<LogicalLine> lines(1);
  int line = 1, depth = 0;
  std::size_t line_start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '\n') {
      const bool goes_on = depth > 0 || (!lines.back().tokens.empty() && lines.back().tokens.back() == "\\");
      if (!goes_on && !lines.back().tokens.empty()) lines.emplace_back();
      ++line;
      line_start = ++at;
    } else if (c == '#' || std::isspace(static_cast<unsigned char>(c)) != 0) {
      at = c == '#' ? std::min(text.find('\n', at), text.size()) : at + 1;
    } else {
      const std::string_view token = text.substr(at, length_of_token(text.substr(at)));
      if (lines.back().tokens.empty()) lines.back() = {line, line, at - line_start};
      lines.back().tokens.push_back(token);
      lines.back().last_line = line += static_cast<int>(std::ranges::count(token, '\n'));
      depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
      at += token.size();
    }
  }
  if (lines.back().tokens.empty()) lines.pop_back();
  return lines;
}

PythonFunction declaration_of_lines(const fs::path& file, std::span<const LogicalLine> lines,
                                    std::string_view name) {
  PythonFunction declared{{.file = file,
                           .first_line = lines.front().first_line,
                           .last_line = lines.back().last_line,
                           .names = {std::string(name)},
                           .is_internal = true}};
  std::string text;
  for (const LogicalLine& line : lines) {
    // A string alone is a docstring.
    if (line.tokens.size() == 1 && !is_part_of_name(line.tokens[0][0])) continue;
    text += '\n' + std::to_string(line.indent - lines.front().indent);
    for (std::size_t i = 0; i < line.tokens.size(); ++i) {
      text.append(" ").append(line.tokens[i]);
      if (!is_part_of_name(line.tokens[i][0])) continue;
      declared.mentions.emplace(line.tokens[i]);
      if (i + 1 < line.tokens.size() && line.tokens[i + 1] == "[")
        declared.subscripted.emplace(line.tokens[i]);
    }
  }
  declared.digest = hash(text);
  return declared;
}

bool is_triton_decorator(const LogicalLine& line, bool imports_triton) {
  const auto name_end = std::ranges::find(line.tokens, "(");
  const std::vector<std::string_view> name(line.tokens.begin() + 1, name_end);
  return !name.empty() && name.back() == "jit" &&
         (name.size() == 1 ? imports_triton : name[0] == "triton" || name[0] == "gluon");
}

}  // namespace

std::vector<PythonFunction> declarations_of_python(const fs::path& file, std::string_view text) {
  const std::vector<LogicalLine> lines = logical_lines(text);
  const bool imports_triton = text.find("from triton import") != text.npos;
  std::vector<PythonFunction> found;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (line->tokens.size() < 3) continue;
    if (line->indent == 0 && (line->tokens[1] == "=" || line->tokens[1] == ":"))
      found.push_back(declaration_of_lines(file, {line, line + 1}, line->tokens[0]));
    if (line->tokens[0] != "def") continue;
    auto first = line;
    while (first != lines.begin() && first[-1].tokens[0] == "@") --first;
    const auto end = std::find_if(line + 1, lines.end(),
                                  [&](const LogicalLine& next) { return next.indent <= line->indent; });
    PythonFunction& function = found.emplace_back(declaration_of_lines(file, {first, end}, line->tokens[1]));
    function.line = line->first_line;
    function.is_triton = std::any_of(first, line, [&](const LogicalLine& decorator) {
      return is_triton_decorator(decorator, imports_triton);
    });
  }
  return found;
}

}  // namespace kg::library
