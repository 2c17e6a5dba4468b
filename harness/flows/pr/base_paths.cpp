#include "flows/pr/base_paths.hpp"

#include <cstdlib>

#include "compile/cache.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

/// A path that the base lacks stays as it is: it lies outside the repository, or holds generated files.
std::string in_base(const std::string& path, const Revision& revision) {
  if (!revision.holds(path)) return path;
  const fs::path copy = revision.counterpart(path);
  return fs::exists(copy) ? copy.string() : path;
}

/// A flag's path follows it at once, after '=', or as the next word.
void redirect_flags(std::vector<std::string>& flags, const Revision& revision) {
  constexpr std::string_view kTakeAPath[] = {"--include-directory",
                                             "--include-path",
                                             "--system-include",
                                             "--pre-include",
                                             "--include",
                                             "-idirafter",
                                             "-isystem",
                                             "-imacros",
                                             "-include",
                                             "-iquote",
                                             "-I",
                                             "-L"};
  for (std::size_t i = 0; i < flags.size(); ++i) {
    for (const std::string_view option : kTakeAPath) {
      if (!flags[i].starts_with(option)) continue;
      const std::size_t start = flags[i].find_first_not_of("= ", option.size());
      if (start != std::string::npos) {
        flags[i] = flags[i].substr(0, start) + in_base(flags[i].substr(start), revision);
      } else if (++i < flags.size()) {
        flags[i] = in_base(flags[i], revision);
      }
      break;
    }
  }
}

void redirect_config(const fs::path& file, const Revision& revision) {
  const std::string from = revision.repository;
  std::string text = read_file(file);
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1)) {
    const std::string path = text.substr(at, text.find_first_of("\"'*?", at + from.size()) - at);
    const bool is_in_base = in_base(path, revision) != path;
    if (!is_in_base) continue;
    text.replace(at, from.size(), revision.copy);
    at += revision.copy.string().size() - 1;
  }
  write_file(file, text);
}

}  // namespace

fs::path empty_rules_file() {
  fs::path empty = compile::cache_folder() / "revisions/no-rules.toml";
  write_file(empty, "");
  return empty;
}

compile::BuildRequest request_for_base(compile::BuildRequest request, const Revision& revision) {
  for (std::string& include : request.includes) include = in_base(include, revision);
  redirect_flags(request.flags, revision);
  request.own_tree = revision.copy;
  // A project with no kernelgate.toml takes the working folder's, and that one is the head's.
  if (const fs::path heads = config::find(fs::current_path());
      request.config.empty() && !heads.empty() && revision.holds(heads))
    request.config =
        fs::exists(revision.counterpart(heads)) ? revision.counterpart(heads) : empty_rules_file();
  return request;
}

BaseEnvironment::BaseEnvironment(const Revision& revision) {
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    const std::string value = environment(name);
    if (value.empty()) continue;
    std::vector<std::string> folders = split(value, ':');
    for (std::string& folder : folders) folder = folder.empty() ? folder : in_base(folder, revision);
    earlier_[name] = value;
    setenv(name, join(folders, ":").c_str(), 1);
  }
}

BaseEnvironment::~BaseEnvironment() {
  for (const auto& [name, value] : earlier_) setenv(name.c_str(), value.c_str(), 1);
}

void redirect_absolute_paths(const Revision& revision) {
  const std::vector<fs::directory_entry> entries(fs::recursive_directory_iterator(revision.copy), {});
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_symlink()) {
      const fs::path target = fs::read_symlink(entry);
      if (target.is_relative()) continue;
      fs::remove(entry);
      fs::create_symlink(in_base(target, revision), entry);
    } else if (entry.path().filename() == config::kFileName && entry.is_regular_file()) {
      redirect_config(entry, revision);
    }
  }
}

}  // namespace kg::flows
