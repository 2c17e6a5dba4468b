// Parses operands, initialisers and the constant expressions in them.
#pragma once

#include "emu/ptx/syntax/lexer.hpp"
#include "emu/ptx/syntax/tree.hpp"

namespace kg::ptx {

/// How deeply brackets and scopes may nest.
inline constexpr int kDeepestNesting = 200;

U64 parse_integer(Lexer& lexer);
Term parse_term(Lexer& lexer, int depth = 0);
/// Terms with commas between, up to and including `end`.
std::vector<Term> parse_terms(Lexer& lexer, std::string_view end, int depth = 0);

}  // namespace kg::ptx
