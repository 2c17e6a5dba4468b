#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kg {

/// The pieces between separators. Empty text has none.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string_view trim(std::string_view text);
/// Only ASCII letters change.
std::string lower_case(std::string_view text);

/// The whole of `text` as a decimal integer, or nothing.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Whole-text match, where `*` is any run of characters and `?` any one.
bool glob_match(std::string_view pattern, std::string_view text);

/// One word for a POSIX shell, quoted only where it must be.
std::string shell_quote(std::string_view word);
std::string shell_line(const std::vector<std::string>& words);

/// Text that is safe on a terminal: control characters appear as \xNN.
std::string printable(std::string_view text);

/// "; did you mean 'x'?" for the candidate nearest to `word`, or nothing if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

/// "1 case", "2 cases".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace kg
