#include "library/project_files.hpp"

#include <algorithm>
#include <set>

#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::library {

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (auto entry = fs::recursive_directory_iterator(fs::canonical(folder));
       entry != fs::recursive_directory_iterator(); ++entry) {
    const auto holds = [&](const char* name) { return fs::exists(entry->path() / name, ignored); };
    const bool is_hidden = entry->path().filename().string().starts_with('.');
    if (!is_hidden && entry->is_regular_file(ignored)) {
      files.push_back(entry->path());
    } else if (is_hidden ||
               std::ranges::any_of(std::array{".git", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"}, holds)) {
      entry.disable_recursion_pending();
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> project_files(const fs::path& folder) {
  std::vector<fs::path> files = files_below(folder);
  if (find_program("git").empty()) return files;
  const Finished listed =
      run_captured({{"git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"}, folder});
  // The whole folder may lie in one that git ignores.
  if (listed.code != 0 || listed.out.empty()) return files;
  const fs::path top = fs::canonical(folder);
  std::set<fs::path> kept;
  for (const std::string& name : split(listed.out, '\0')) kept.insert(top / name);
  std::erase_if(files, [&](const fs::path& file) { return !kept.contains(file); });
  return files;
}

bool is_cpp_file(const fs::path& file) {
  static const std::set<fs::path> kExtensions = {".c",  ".cc",  ".cpp", ".cu",  ".cuh", ".cxx", ".h",
                                                 ".hh", ".hip", ".hpp", ".hxx", ".inc", ".inl"};
  return kExtensions.contains(file.extension());
}

}  // namespace kg::library
