#include "job/source_constants.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "support/text.hpp"

namespace kg::job {

std::set<std::int64_t> sizes_mentioned_in(std::string_view text) {
  constexpr std::int64_t kLeast = 3, kMost = 1 << 17;
  std::string words(text);
  std::erase(words, '\'');
  std::ranges::replace_if(
      words, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '.'; }, ' ');
  std::set<std::int64_t> sizes;
  for (const std::string& word : split(words, ' ')) {
    const std::int64_t size = parse_integer(word.substr(0, word.find_last_not_of("uUlL.") + 1)).value_or(0);
    if (size >= kLeast && size <= kMost) sizes.insert(size);
  }
  return sizes;
}

}  // namespace kg::job
