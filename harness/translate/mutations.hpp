// Small changes to a source file, each of which is likely to be a mistake.
#pragma once

#include "translate/tokens.hpp"

namespace kg::translate {

struct Mutation {
  int line = 0, column = 0;
  std::size_t offset = 0;  ///< In the file's text.
  std::string before, after;

  std::string applied_to(std::string_view text) const;
};

/// In the order of the text. Some may not compile. The tokens may be those of Python, which is close enough.
std::vector<Mutation> find_mutations(const Tokens& tokens, bool is_python);

}  // namespace kg::translate
