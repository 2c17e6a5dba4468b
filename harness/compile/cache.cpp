#include "compile/cache.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <kernelgate/parallel.hpp>
#include <map>
#include <optional>

#include "compile/diagnostics.hpp"
#include "compile/search.hpp"
#include "compile/stubs.hpp"
#include "compile/tool_inputs.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

// A key covers what is known before a compiler or linker runs. An ID covers a key, and the state of the files
// that the tool then turned out to depend on. Only the lists of those files ever change once they have a
// name:
//   units/KEY       the dependencies that the compile or link last had
//   objects/ID/     unit.o and log
//   plugins/ID/     the library, its undefined functions and its recipe
// Each entry also holds the checksums of its files, so that a damaged one is made again.
namespace kg::compile {
namespace {

constexpr auto kKeepUnused = std::chrono::days(30);

void touch(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

void prune(const fs::path& cache) {
  const auto now = fs::file_time_type::clock::now();
  std::error_code error;
  if (const auto last = fs::last_write_time(cache / "pruned", error);
      !error && now - last < std::chrono::days(1))
    return;
  write_file(cache / "pruned", "");
  for (const char* kind : {"units", "objects", "plugins"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(cache / kind, error)) {
      // The cache may have been pointed at a folder that holds other things too.
      const std::string name = entry.path().stem();
      const bool ours = name.size() == 16 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
      if (const auto used = entry.last_write_time(error); ours && !error && now - used > kKeepUnused)
        fs::remove_all(entry.path(), error);
    }
  }
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& job) {
  parallel_for(static_cast<std::int64_t>(count), 1, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t index = first; index < last; ++index) job(index);
  });
}

Finished run_tool(const std::vector<std::string>& words, const fs::path& folder) {
  // In English and without curly quotes, since the messages are taken apart.
  return run_captured({words, folder, {{"LC_ALL", "C"}, {"TMPDIR", folder}}});
}

/// The bytes of a file in the cache, or nothing if it cannot be read.
std::optional<std::string> read_cached(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0) return std::nullopt;
  return read_file(path);
}

/// As write_file, also where damage has left a folder or a link in the file's place.
void write_cached(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(path, ignored))) fs::remove_all(path, ignored);
  write_file(path, bytes);
}

/// The bytes of an entry's files, by their names.
using EntryFiles = std::map<std::string, std::string>;

constexpr const char* kChecksumsFile = "checksums";

std::string checksums_of(const EntryFiles& files) {
  std::string text;
  for (const auto& [name, bytes] : files) text += fmt::format("{} {}\n", hash_text(bytes), name);
  return text;
}

/// The place in the cache for one compile or link. No other process can use it while this object lives.
class CacheSlot {
 public:
  CacheSlot(const fs::path& cache, const char* kind, const std::string& key, FileStates& states)
      : entries_(cache / kind),
        list_(cache / "units" / hash_text(key)),
        lock_(fs::path(list_) += ".lock"),
        states_(states) {
    touch(fs::path(list_) += ".lock");
  }

  /// The folder of the entry, if it is current and its files, which are some of `names`, are undamaged.
  std::optional<fs::path> find(const std::vector<std::string>& names) const {
    const std::optional<std::string> list = read_cached(list_);
    if (!list) return std::nullopt;
    fs::path folder = folder_for(states_.describe(Dependencies::from_text(*list)));
    EntryFiles files;
    for (const std::string& name : names) {
      if (std::optional<std::string> bytes = read_cached(folder / name)) files[name] = std::move(*bytes);
    }
    if (files.empty() || read_cached(folder / kChecksumsFile) != checksums_of(files)) return std::nullopt;
    touch(list_);
    touch(folder);
    return folder;
  }

  /// Returns the folder of the new entry.
  fs::path store(const Dependencies& dependencies, const EntryFiles& files) const {
    std::string state = states_.describe(dependencies);
    // If a file was saved while the tool ran, the output serves this build, under an ID that none will look
    // up.
    if (states_.changed_meanwhile(dependencies)) state += checksums_of(files);
    fs::path folder = folder_for(state);
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) fs::remove(folder, ignored);
    for (const auto& [name, bytes] : files) write_cached(folder / name, bytes);
    write_cached(folder / kChecksumsFile, checksums_of(files));
    write_cached(list_, dependencies.to_text());
    return folder;
  }

 private:
  fs::path folder_for(const std::string& state) const {
    return entries_ / hash_text(list_.filename().string() + state);
  }

  fs::path entries_, list_;
  FileLock lock_;
  FileStates& states_;
};

struct Object {
  bool ok = false, fresh = false;
  fs::path file;
  std::string log;
};

class Maker {
 public:
  Object compile(const Unit& unit, bool announce) {
    const CacheSlot slot(cache_, "objects", unit.key() + surroundings_of(ToolStep::kCompile, unit.words),
                         states_);
    if (const std::optional<fs::path> folder = slot.find({"log", "unit.o"}))
      return {present(*folder / "unit.o"), false, *folder / "unit.o", read_file(*folder / "log")};

    if (announce && !unit.title.empty()) log_line("compiling " + printable(unit.title));
    const ScratchFolder scratch;
    for (const auto& [name, text] : unit.files) write_file(scratch.path() / name, text);
    for (const auto& [name, target] : unit.links) fs::create_directory_symlink(target, scratch.path() / name);
    const Finished done = run_tool(traced_compile_command(unit), scratch.path());
    std::string log = done.out + done.err;
    const std::vector<fs::path> searched = take_include_folders(log);
    const fs::path object = scratch.path() / (unit.main + ".o");
    const bool ok = done.code == 0 && present(object);
    if (!ok && trim(log).empty())
      log = fmt::format("{}: error: {} ended with code {}\n", unit.source, unit.words.front(), done.code);

    if (ok) {
      const fs::path folder = slot.store(compile_dependencies(unit, scratch.path(), searched),
                                         {{"log", log}, {"unit.o", read_file(object)}});
      return {true, true, folder / "unit.o", log};
    }
    // The only failure that is remembered is the lack of one of ROCm's libraries.
    if (const std::string header = lacking(log, false); !header.empty() && !searched.empty())
      slot.store(missing_header_dependencies(unit, header, searched), {{"log", log}});
    return {false, true, {}, log};
  }

  void link(const Recipe& recipe, Made& made) {
    // An object's path stands for all that went into it.
    const std::string key = join(recipe.link_command({made.objects.begin(), made.objects.end()}), "\n") +
                            surroundings_of(ToolStep::kLink, recipe.link_command({}));
    const CacheSlot slot(cache_, "plugins", key, states_);
    std::optional<fs::path> folder = slot.find({recipe.library, recipe_path(recipe.library), "undefined"});
    if (!folder) {
      made.fresh = true;
      folder = run_linker(recipe, slot, made);
    }
    made.ok = folder.has_value();
    if (!folder) return;
    made.library = *folder / recipe.library;
    made.undefined = split(read_file(*folder / "undefined"), '\n');
  }

 private:
  /// Returns the folder of the library, or else adds the errors to the log.
  static std::optional<fs::path> run_linker(const Recipe& recipe, const CacheSlot& slot, Made& made) {
    std::vector<std::string> inputs(made.objects.begin(), made.objects.end());
    inputs.emplace_back(kTraceLinkOption);
    const ScratchFolder scratch;
    Finished done = run_tool(recipe.link_command(inputs), scratch.path());
    const Stubs stubs = stubs_for(undefined_symbols(done.err), made.objects);
    if (!stubs.functions.empty()) {
      write_file(scratch.path() / "stubs.cpp", stubs.source);
      inputs.insert(inputs.end(), {"-fPIC", "stubs.cpp"});
      done = run_tool(recipe.link_command(inputs), scratch.path());
    }
    if (done.code != 0) {
      for (const std::string& symbol : undefined_symbols(done.err)) {
        made.log +=
            fmt::format("{}: error: no source or library defines {}\n", recipe.library, demangled(symbol));
      }
      made.log += done.err;
      return std::nullopt;
    }
    EntryFiles files = {{recipe.library, read_file(scratch.path() / recipe.library)},
                        {"undefined", join(stubs.functions, "\n")}};
    if (recipe.per_case) files[recipe_path(recipe.library)] = recipe.to_bytes();
    Dependencies dependencies = link_dependencies(recipe, done.out + '\n' + done.err);
    for (const fs::path& object : made.objects) dependencies.files.erase(object);
    return slot.store(dependencies, files);
  }

  const fs::path cache_ = cache_folder();
  FileStates states_;
};

}  // namespace

fs::path cache_folder() {
  if (const std::string named = environment("KERNELGATE_CACHE"); !named.empty()) return fs::absolute(named);
  const std::string cache = environment("XDG_CACHE_HOME");
  const fs::path folder =
      (cache.empty() ? fs::path(environment("HOME")) / ".cache" : fs::path(cache)) / "kernelgate";
  std::error_code ignored;
  if (folder.is_absolute()) fs::create_directories(folder, ignored);
  // A container's user may have no home. Libraries are loaded from here, so never fall back on a shared /tmp.
  return folder.is_absolute() && access(folder.c_str(), W_OK) == 0 ? folder
                                                                   : fs::absolute(".kernelgate/cache");
}

std::vector<Made> make(const std::vector<Recipe>& recipes, bool announce) {
  Maker maker;
  std::vector<const Unit*> units;
  for (const Recipe& recipe : recipes) {
    for (const Unit& unit : recipe.units) units.push_back(&unit);
  }
  std::vector<Object> objects(units.size());
  in_parallel(units.size(), [&](std::size_t i) { objects[i] = maker.compile(*units[i], announce); });

  std::vector<Made> all(recipes.size(), Made{true});
  auto object = objects.begin();
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    for (const auto end = object + recipes[i].units.size(); object != end; ++object) {
      all[i].ok = all[i].ok && object->ok;
      all[i].fresh = all[i].fresh || object->fresh;
      all[i].objects.push_back(object->file);
      all[i].log += object->log;
    }
  }
  in_parallel(recipes.size(), [&](std::size_t i) {
    if (all[i].ok && !recipes[i].library.empty()) maker.link(recipes[i], all[i]);
  });
  if (std::ranges::any_of(all, &Made::fresh)) prune(cache_folder());
  return all;
}

}  // namespace kg::compile
