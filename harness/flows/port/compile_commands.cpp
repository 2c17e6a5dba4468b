#include "flows/port/compile_commands.hpp"

#include <nlohmann/json.hpp>

#include <cctype>
#include <sstream>

#include "support/error.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "table/encoding.hpp"

namespace kg::flows {
namespace {

/// As a shell splits it, which is what the format asks for.
std::vector<std::string> words_of_command(const std::string& command) {
  std::vector<std::string> words;
  std::istringstream text(command);
  char quote = 0;
  bool is_in_word = false;
  for (char c = 0; text.get(c);) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c == '\\' && quote != '\'' ? static_cast<char>(text.get()) : c;
    }
  }
  return words;
}

void add_flags(const std::vector<std::string>& words, const fs::path& folder,
               config::Compilation& compilation, bool follows_files = true) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto value_of = [&](std::string_view option) -> std::optional<std::string> {
      if (!words[i].starts_with(option)) return std::nullopt;
      if (words[i] == option) return i + 1 < words.size() ? std::optional(words[++i]) : std::nullopt;
      return words[i].substr(option.size() + (words[i][option.size()] == '=' ? 1 : 0));
    };
    if (const auto macro = value_of("-D")) {
      compilation.defines.push_back(*macro);
    } else if (const auto header = value_of("-include")) {
      compilation.flags.insert(compilation.flags.end(), {"-include", (folder / *header).string()});
    } else if (const auto more = words[i].starts_with('@') ? value_of("@") : value_of("--options-file");
               more && follows_files) {
      add_flags(words_of_command(read_file(folder / *more)), folder, compilation, false);
    } else {
      for (const char* option : {"-I", "-isystem", "-iquote"}) {
        const auto headers = value_of(option);
        if (headers) compilation.includes.push_back((folder / *headers).lexically_normal());
        if (headers) break;
      }
    }
  }
}

}  // namespace

std::vector<config::Compilation> read_compile_commands(const fs::path& file) try {
  std::vector<config::Compilation> all;
  const Json entries = Json::parse(table::decode(read_file(file), file.string()));
  for (const Json& entry : entries.get<std::vector<Json>>()) {
    const fs::path folder = file.parent_path() / entry.at("directory").get<std::string>();
    config::Compilation& own = all.emplace_back(
        config::Compilation{{(folder / entry.at("file").get<std::string>()).lexically_normal()}});
    add_flags(entry.contains("arguments") ? entry["arguments"].get<std::vector<std::string>>()
                                          : words_of_command(entry.at("command").get<std::string>()),
              folder, own);
  }
  return all;
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw bad_input("{} is not a list of compile commands: {}", file.string(),
                  printable(message.substr(message.find("] ") + 2)));
}

}  // namespace kg::flows
