#include "cli/option_values.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kg::cli {

table::Shard parse_shard(const std::string& text) {
  if (text.empty()) return {};
  const std::vector<std::string> parts = split(text, '/');
  const std::int64_t index = parse_integer(parts.front()).value_or(0);
  const std::int64_t count = parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 1 || index > count || count > 100'000) {
    throw bad_input("--shard takes I/N with I from 1 to N, such as 2/4, not '{}'", text);
  }
  return {static_cast<int>(index), static_cast<int>(count)};
}

void require_room_for_results(const std::string& out) {
  if (out.empty()) throw bad_input("--out '' is not a folder");
  fs::path existing = fs::absolute(out);
  for (std::error_code ignored; !fs::exists(existing, ignored) && existing.has_relative_path();)
    existing = existing.parent_path();
  if (!fs::is_directory(existing)) throw bad_input("--out '{}': {} is not a folder", out, existing.string());
  if (access(existing.c_str(), W_OK | X_OK) != 0)
    throw bad_input("--out '{}': cannot write in {}: {}", out, existing.string(), std::strerror(errno));
}

}  // namespace kg::cli
