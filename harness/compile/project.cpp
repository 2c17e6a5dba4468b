#include "compile/project.hpp"

#include <algorithm>

#include "compile/tvm_bindings.hpp"
#include "support/error.hpp"
#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::compile {
namespace {

template <class T, class Range>
void append(std::vector<T>& all, const Range& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// Sorted, so that the cache key does not depend on the file system.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  // The sources in a folder that cannot be read would be left out in silence.
  if (error == std::errc::permission_denied)
    throw bad_input("cannot read the folder {}: {}", folder.string(), error.message());
  std::ranges::sort(entries);
  return entries;
}

/// Adds the folder and all those below it. `visited` holds real paths, so that links cannot make a loop.
void add_folders_below(const fs::path& folder, std::set<fs::path>& visited, std::vector<fs::path>& found) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored) || !visited.insert(fs::canonical(folder, ignored)).second) return;
  found.push_back(folder);
  for (const fs::path& entry : entries_of(folder)) add_folders_below(entry, visited, found);
}

/// `*` and `?` match within one name. A name that holds `**` is looked for at every depth.
std::vector<fs::path> matches_of(const fs::path& pattern) {
  std::error_code ignored;
  if (fs::exists(pattern, ignored)) return {pattern};
  std::vector<fs::path> found;
  if (pattern.string().find_first_of("*?") == std::string::npos) return found;
  std::vector<fs::path> folders = matches_of(pattern.parent_path());
  const std::string name = pattern.filename();
  if (name.find("**") != std::string::npos) {
    std::set<fs::path> visited;
    for (const fs::path& top : std::exchange(folders, {})) add_folders_below(top, visited, folders);
  }
  if (name == "**" || name.empty()) return folders;
  for (const fs::path& folder : folders) {
    for (const fs::path& entry : entries_of(folder)) {
      if (glob_match(name, entry.filename().string())) found.push_back(entry);
    }
  }
  return found;
}

/// A folder stands for the sources directly in it. Like a folder, a bare `*` leaves out other files.
std::vector<fs::path> expanded(const std::vector<fs::path>& patterns, const fs::path& named_by) {
  std::vector<fs::path> files;
  std::set<fs::path> real_paths;
  for (const fs::path& pattern : patterns) {
    const std::vector<fs::path> matches = matches_of(pattern);
    if (matches.empty()) {
      throw bad_input("there is no source {}{}", pattern.string(),
                      named_by.empty() ? "" : ", which " + named_by.string() + " names");
    }
    for (const fs::path& match : matches) {
      const bool folder = fs::is_directory(match);
      const bool only_sources = folder || pattern.filename() == "*";
      for (const fs::path& file : folder ? entries_of(match) : std::vector{match}) {
        const bool wanted = fs::is_regular_file(file) && (!only_sources || is_source_name(file));
        if (wanted && real_paths.insert(fs::canonical(file)).second) files.push_back(file);
      }
    }
  }
  return files;
}

fs::path absolute_path(const fs::path& path) {
  const fs::path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

bool is_gpu_code(const translate::Closure& closure) {
  const fs::path extension = closure.source().extension();
  return extension == ".cu" || extension == ".cuh" || closure.is_hip() || closure.mentions("__global__") ||
         closure.includes("cuda") || closure.includes("hip/") || closure.includes("kernelgate/gpu") ||
         closure.uses_torch();
}

/// A vendor's or PyTorch's own headers would take the place of the stand-ins.
bool is_vendor_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "crt/host_defines.h", ignored) ||
         fs::exists(folder / "hip/hip_version.h", ignored);
}

void move_flags(config::Compilation& compilation, const fs::path& folder) {
  std::vector<std::string> flags;
  for (auto flag = compilation.flags.begin(); flag != compilation.flags.end(); ++flag) {
    // Compilers run in a folder of their own, where a response file's relative path would lead nowhere.
    if (flag->starts_with('@')) *flag = '@' + absolute_path(folder / flag->substr(1)).string();
    const bool include = flag->starts_with("-I");
    if (!include && !flag->starts_with("-D")) {
      // -w would also silence what lists the lines that ROCm rejects. Other warnings are never shown.
      if (*flag != "-w" && *flag != "-Wno-deprecated-declarations") flags.push_back(*flag);
      continue;
    }
    if (flag->size() == 2 && flag + 1 == compilation.flags.end())
      throw bad_input("the flag {} lacks its value", *flag);
    const std::string value(trim(flag->size() == 2 ? *++flag : flag->substr(2)));
    if (include) compilation.includes.push_back(absolute_path(folder / value));
    if (!include) compilation.defines.push_back(value);
  }
  compilation.flags = flags;
}

}  // namespace

bool is_source_name(const fs::path& path) {
  const fs::path extension = path.extension();
  return extension == ".cu" || extension == ".hip" || extension == ".cpp" || extension == ".cc" ||
         extension == ".cxx" || extension == ".c";
}

bool is_binding(const translate::Closure& closure) {
  return closure.mentions("KG_KERNEL") || closure.mentions("kernelgate_plugin");
}

Project::Project(const BuildRequest& request) : files_(request.mutant) {
  std::vector<fs::path> given;
  for (const std::string& source : request.sources) {
    if (std::error_code ignored; !fs::exists(source, ignored))
      throw bad_input("there is no file or folder {}", source);
    given.push_back(absolute_path(source));
  }
  if (given.empty()) given.push_back(absolute_path(request.config.empty() ? "." : request.config));
  const bool by_config = given.front().extension() == ".toml" && !fs::is_directory(given.front());
  const bool whole = by_config || fs::is_directory(given.front());
  folder_ = fs::is_directory(given.front()) ? given.front() : given.front().parent_path();
  name_ = translate::plain_file_name(whole ? folder_ : given.front().stem());

  const fs::path own = by_config ? given.front() : config::find(folder_);
  config_ = config::load_for(own.empty() ? fs::path(request.config) : own);
  // The sources that a configuration lists serve only when its own folder is what was named.
  bool listed = !config_.common.sources.empty() || !config_.tvm_functions.empty();
  for (auto& entry : config_.per_backend) {
    if (!whole || own.empty()) entry.second.sources.clear();
    entry.second.sources = expanded(entry.second.sources, config_.file);
    listed = listed || !entry.second.sources.empty();
  }
  if (!whole || own.empty()) {
    config_.common.sources.clear();
    config_.tvm_functions.clear();
  } else if (listed) {
    given.erase(given.begin());
  } else {
    given.front() = folder_;
  }
  append(config_.common.sources, given);
  config_.common.sources = expanded(config_.common.sources, config_.file);
  std::ranges::copy_if(config_.common.sources, std::back_inserter(python_files_), is_python_file);
  std::erase_if(config_.common.sources, is_python_file);
  append(config_.common.sources, tvm_source_bindings(config_.tvm_functions, files_));

  for (const std::string& include : request.includes)
    config_.common.includes.push_back(absolute_path(include));
  append(config_.common.defines, request.defines);
  config::Compilation from_line{.flags = request.flags};
  move_flags(from_line, fs::current_path());
  append(config_.common.includes, from_line.includes);
  append(config_.common.defines, from_line.defines);
  append(config_.common.flags, from_line.flags);
  config_.translate = config_.translate && !request.no_translation;

  // A lone kernel file still needs the suite that lies beside it.
  for (const fs::path& entry : whole ? std::vector<fs::path>() : entries_of(folder_)) {
    const bool candidate = entry.extension() == ".cpp" && fs::is_regular_file(entry) &&
                           std::ranges::count(config_.common.sources, entry) == 0;
    if (candidate && files_.get(entry).mentions("KG_SUITE") && !files_.get(entry).mentions("KG_KERNEL")) {
      suites_.push_back(entry);
    }
  }
  sort_sources();
}

/// Sets the suites apart, and gives the cpu backend a project that has no GPU code.
void Project::sort_sources() {
  const config::Compilation common = merged({});
  bool gpu = !sources_of(Backend::kCuda).empty() || !sources_of(Backend::kHip).empty() ||
             !sources_of(Backend::kSim).empty();
  std::erase_if(config_.common.sources, [&](const fs::path& source) {
    const translate::Closure reach = closure(source, common);
    const bool suite =
        reach.mentions("KG_SUITE") && !reach.mentions("KG_KERNEL") && !reach.mentions("__global__");
    if (suite) suites_.push_back(source);
    gpu = gpu || (!suite && is_gpu_code(reach));
    return suite;
  });
  gpu =
      gpu || std::ranges::any_of(config_.backends, [](Backend backend) { return backend != Backend::kCpu; });
  if (!gpu) append(config_.per_backend[Backend::kCpu].sources, std::exchange(config_.common.sources, {}));
  if (config_.common.sources.empty() && suites_.empty() && python_files_.empty() &&
      config_.tvm_functions.empty() && std::ranges::all_of(config_.per_backend, [](const auto& entry) {
        return entry.second.sources.empty();
      })) {
    throw bad_input("{} holds no .cu, .hip, .cpp or .c file; name the files, or list them as `sources` in {}",
                    folder_.string(), config::kFileName);
  }
}

std::vector<fs::path> Project::sources_of(Backend backend) const {
  const auto found = config_.per_backend.find(backend);
  return found != config_.per_backend.end() ? found->second.sources : std::vector<fs::path>();
}

config::Compilation Project::merged(const std::vector<Backend>& backends) const {
  config::Compilation all = config_.common;
  const fs::path base = config_.file.empty() ? folder_ : config_.file.parent_path();
  move_flags(all, base);
  for (Backend backend : backends) {
    if (!config_.per_backend.contains(backend)) continue;
    config::Compilation more = config_.per_backend.at(backend);
    move_flags(more, base);
    append(all.includes, more.includes);
    append(all.defines, more.defines);
    if (backend == backends.back()) append(all.flags, more.flags);
  }
  std::erase_if(all.includes, is_vendor_folder);
  return all;
}

config::Compilation Project::compilation(translate::Vendor vendor, bool simulated) const {
  const Backend backend = vendor == translate::Vendor::kNvidia ? Backend::kCuda
                          : vendor == translate::Vendor::kAmd  ? Backend::kHip
                                                               : Backend::kCpu;
  config::Compilation all = merged(simulated ? std::vector{backend, Backend::kSim} : std::vector{backend});
  std::vector<fs::path> own =
      sources_of(simulated && !sources_of(Backend::kSim).empty() ? Backend::kSim : backend);
  if (vendor == translate::Vendor::kNone) all.sources.clear();
  // Where only one vendor's kernels are listed, they are the other's too.
  const auto has_kernels = [&](const fs::path& source) {
    return closure(source, all).mentions("__global__");
  };
  if (vendor != translate::Vendor::kNone && own.empty() && std::ranges::none_of(all.sources, has_kernels)) {
    own = sources_of(vendor == translate::Vendor::kNvidia ? Backend::kHip : Backend::kCuda);
  }
  for (const fs::path& source : own) {
    if (std::ranges::count(all.sources, source) == 0) all.sources.push_back(source);
  }

  std::set<const translate::SourceFile*> included;
  for (const fs::path& source : all.sources) {
    if (included.contains(&files_.get(source))) continue;
    const translate::Closure reach = closure(source, all);
    for (std::size_t i = 1; i < reach.members().size(); ++i) included.insert(reach.members()[i].file);
  }
  std::erase_if(all.sources, [&](const fs::path& source) { return included.contains(&files_.get(source)); });
  return all;
}

config::Compilation Project::suites() const {
  config::Compilation all = merged({});
  all.sources = suites_;
  all.flags.clear();  // A flag such as -ffast-math would spoil a reference.
  return all;
}

translate::Closure Project::closure(const fs::path& source, const config::Compilation& compilation) const {
  return {files_, source, compilation.includes};
}

}  // namespace kg::compile
