#include "results/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <set>

#include "results/provenance.hpp"
#include "support/error.hpp"
#include "table/archive.hpp"
#include "table/spelling.hpp"

namespace kg::results {
namespace {

/// Renames without replacing. NFS and some FUSE file systems lack the flag, but have hard links.
bool take_name(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL && errno != ENOSYS) return false;
  if (link(from.c_str(), to.c_str()) == 0) return true;
  if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS) return false;
  // With neither, only the random part of the name keeps two writers apart.
  if (access(to.c_str(), F_OK) != 0) return rename(from.c_str(), to.c_str()) == 0;
  errno = EEXIST;
  return false;
}

/// Makes a new name last through a loss of power, where the file system can.
void sync_folder(const fs::path& folder) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (opened.get() >= 0) fsync(opened.get());
}

bool is_experiment(std::string_view name) {
  return name.starts_with(kExperimentPrefix) && !time_in_label(name.substr(kExperimentPrefix.size())).empty();
}

/// The name of the CSV file that a file is, or stands for.
fs::path plain_file_name(const fs::path& file) {
  return table::is_archive(file) ? file.stem() : file.filename();
}

void collect(const fs::path& folder, std::string_view prefix, std::set<fs::path>& visited,
             std::vector<fs::path>& files) {
  std::error_code error;
  // Links are followed, so a folder can be met twice.
  if (!visited.insert(fs::canonical(folder, error)).second) return;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "lost+found" || is_experiment(name)) continue;
    std::error_code ignored;
    if (entry->is_directory(ignored)) {
      collect(entry->path(), prefix, visited, files);
    } else if (table::plain_name(plain_file_name(entry->path()).extension().string()) == "csv" &&
               table::plain_name(name).starts_with(prefix)) {
      files.push_back(entry->path());
    }
  }
  if (error) throw bad_input("cannot read the folder {}: {}", folder.string(), error.message());
}

/// The path with each number padded, so that night9 sorts before night10.
std::string sort_key(const std::string& path) {
  std::string key;
  for (std::size_t at = 0; at < path.size();) {
    const std::size_t end = std::min(path.find_first_not_of("0123456789", at), path.size());
    if (end == at) {
      key += path[at++];
    } else {
      key += fmt::format("{:0>20}", path.substr(at, end - at));
      at = end;
    }
  }
  return key + '\0' + path;
}

bool is_extra(const fs::path& file) {
  return std::ranges::any_of(std::array{kCostPrefix, kLinesPrefix, kPortPrefix},
                             [&](std::string_view prefix) { return is_named_as_extra(file, prefix); });
}

}  // namespace

bool publish_bytes(const fs::path& path, std::string_view bytes) {
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw bad_input("cannot make the folder {}: {}", folder.string(), error.message());

  const fs::path partial = folder / fmt::format(".{}.partial", new_run_label());
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  const bool named = file.get() >= 0 && write_all(file.get(), bytes) &&
                     (fsync(file.get()) == 0 || errno == EINVAL) && take_name(partial, path);
  const int cause = errno;
  if (file.get() >= 0) unlink(partial.c_str());
  if (!named && cause == EEXIST) return false;
  if (!named) throw bad_input("cannot write {}: {}", path.string(), std::strerror(cause));
  sync_folder(folder);
  sync_folder(folder / "..");
  return true;
}

std::string arch_folder(std::string_view arch) {
  constexpr std::size_t kLongest = 100;
  std::string name(arch.substr(0, kLongest));
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '-' && c != '.' && c != '+') c = '_';
  }
  if (name.starts_with('.') || name.starts_with('-')) name.front() = '_';
  return name.empty() ? "unknown" : name;
}

std::vector<fs::path> find_files(const fs::path& folder, std::string_view prefix) {
  std::set<fs::path> visited;
  std::vector<fs::path> files;
  collect(folder, prefix, visited, files);
  std::map<std::string, fs::path> sorted;
  for (fs::path& file : files) sorted.emplace(sort_key(file.string()), file);
  files.clear();
  for (auto& [key, file] : sorted) files.push_back(std::move(file));
  return files;
}

template <class Row>
std::vector<fs::path> publish(const fs::path& out, const std::vector<Row>& rows) {
  std::map<std::string, std::string> texts;
  for (const Row& row : rows) {
    std::string& text = texts[arch_folder(row.common.arch)];
    if (text.empty()) text = csv_header<Row>();
    text += csv_line(row);
  }
  std::vector<fs::path> paths;
  for (const auto& [folder, text] : texts) {
    fs::path path;
    do {
      path = out / folder / fmt::format("{}-{}.csv", kFilePrefix<Row>, new_run_label());
    } while (!publish_bytes(path, text));
    paths.push_back(path);
  }
  return paths;
}

bool is_named_as_results(const fs::path& file) {
  const std::string name = table::plain_name(file.filename().string());
  return name.starts_with(kFilePrefix<TimingRow>) || name.starts_with(kFilePrefix<CheckRow>);
}

bool is_named_as_extra(const fs::path& file, std::string_view prefix) {
  return file.filename().string().starts_with(prefix) && is_named_by_a_job(file);
}

bool is_named_by_a_job(const fs::path& file) {
  const std::string stem = plain_file_name(file).stem();
  return !time_in_label(std::string_view(stem).substr(stem.find('-') + 1)).empty();
}

bool is_copy_of_archive(const fs::path& file) {
  const fs::path archive = file.string().append(table::kArchiveExtension);
  return fs::is_regular_file(file) && fs::exists(archive) &&
         table::Archive(archive).table().text() == read_file(file);
}

FolderLock::FolderLock(const fs::path& folder, Use use)
    : folder_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (folder_.get() >= 0) flock(folder_.get(), use == Use::kRead ? LOCK_SH : LOCK_EX);
}

ResultFiles result_files(const fs::path& path, const std::vector<std::string_view>& prefixes) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored))
    return is_extra(path) && fs::exists(path, ignored) ? ResultFiles{} : ResultFiles{.read = {path}};
  ResultFiles files;
  bool any_named = false;
  for (const fs::path& file : find_files(path, "")) {
    if (is_extra(file)) continue;
    const auto names_it = [name = table::plain_name(file.filename().string())](std::string_view prefix) {
      return name.starts_with(prefix);
    };
    const bool has_results = is_named_as_results(file);
    any_named = any_named || has_results;
    const bool is_wanted = std::any_of(prefixes.begin(), prefixes.end(), names_it);
    if (is_wanted && (table::is_archive(file) || !is_copy_of_archive(file))) files.read.push_back(file);
    if (!has_results && !names_it(kFilePrefix<TuningRow>) && !names_it(kDecisionPrefix))
      files.passed_over.push_back(file);
  }
  if (!any_named && files.read.empty()) std::swap(files.read, files.passed_over);
  return files;
}

template std::vector<fs::path> publish(const fs::path&, const std::vector<CheckRow>&);
template std::vector<fs::path> publish(const fs::path&, const std::vector<TimingRow>&);
template std::vector<fs::path> publish(const fs::path&, const std::vector<TuningRow>&);

}  // namespace kg::results
