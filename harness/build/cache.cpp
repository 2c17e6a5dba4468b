#include "build/cache.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <set>

#include "build/diagnostics.hpp"
#include "build/search.hpp"
#include "build/stubs.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

// Nothing in the cache ever changes once it has its name, but for a unit's list of headers:
//   units/KEY       the headers that the unit last read
//   objects/ID/     unit.o and log; ID covers KEY and the bytes of those headers
//   plugins/ID/     the library; ID covers its objects and the link command
namespace kg::build {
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
  cpu_set_t cores;
  const std::size_t most = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers;
  workers.reserve(most);
  for (std::size_t i = 0; i < std::min(count, most); ++i) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) job(index);
    }));
  }
  for (std::future<void>& worker : workers) worker.get();
}

Finished run_tool(const std::vector<std::string>& words, const fs::path& folder) {
  // In English and without curly quotes, since the messages are taken apart.
  return run_captured({words, folder, {{"LC_ALL", "C"}, {"TMPDIR", folder}}});
}

/// The files in a Makefile rule, after its target.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> files(1);
  for (std::size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const char next = i + 1 < rule.size() ? rule[i + 1] : '\0';
    if ((rule[i] == '\\' && (next == ' ' || next == '#' || next == ':')) || (rule[i] == '$' && next == '$')) {
      files.back() += rule[++i];
    } else if (rule[i] == ' ' || rule[i] == '\n' || (rule[i] == '\\' && next == '\n')) {
      files.emplace_back();
    } else {
      files.back() += rule[i];
    }
  }
  std::erase(files, "");
  return files;
}

struct Object {
  bool ok = false, fresh = false;
  fs::path file;
  std::string log;
};

class Maker {
 public:
  Object compile(const Unit& unit, bool announce) {
    const std::string key = unit.key();
    const fs::path list = cache_ / "units" / key;
    const FileLock lock(fs::path(list) += ".lock");
    touch(fs::path(list) += ".lock");
    const auto folder_for = [&](const std::vector<std::string>& headers) {
      std::string state = key;
      for (const std::string& header : headers) state += header + hash_of(header);
      return cache_ / "objects" / hash_text(state);
    };
    if (present(list)) {
      const fs::path folder = folder_for(split(read_file(list), '\n'));
      const std::string log = present(folder / "log") ? read_file(folder / "log") : "";
      const bool ok = present(folder / "unit.o");
      if (ok || !lacking(log).empty()) {
        touch(list);
        touch(folder);
        return {ok, false, folder / "unit.o", log};
      }
    }

    if (announce && !unit.title.empty()) log_line("compiling " + printable(unit.title));
    const ScratchFolder scratch;
    for (const auto& [name, text] : unit.files) write_file(scratch.path() / name, text);
    for (const auto& [name, target] : unit.links) fs::create_directory_symlink(target, scratch.path() / name);
    const Finished done = run_tool(unit.command(), scratch.path());
    std::string log = done.out + done.err;
    const fs::path object = scratch.path() / (unit.main + ".o");
    const bool ok = done.code == 0 && present(object);
    if (!ok && trim(log).empty())
      log = fmt::format("{}: error: {} ended with code {}\n", unit.source, unit.words.front(), done.code);

    const std::vector<std::string> headers =
        ok ? headers_read(unit, scratch.path()) : places_searched(unit, lacking(log));
    if (!ok && headers.empty()) return {false, true, {}, log};
    const fs::path folder = folder_for(headers);
    write_file(folder / "log", log);
    if (ok) write_file(folder / "unit.o", read_file(object));
    write_file(list, join(headers, "\n"));
    return {ok, true, folder / "unit.o", log};
  }

  void link(const Recipe& recipe, Made& made) {
    std::vector<std::string> inputs(made.objects.begin(), made.objects.end());
    std::string state;
    for (const std::string& word : recipe.link_command(inputs)) state += word + '\n';
    for (const std::string& word : recipe.libraries) state += word.starts_with('/') ? hash_of(word) : "";
    const fs::path folder = cache_ / "plugins" / hash_text(state);
    const FileLock lock(folder / "lock");
    touch(folder);
    made.library = folder / recipe.library;
    if (!present(made.library)) {
      made.fresh = true;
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
        made.log += done.out + done.err;
        made.ok = false;
        return;
      }
      write_file(folder / "undefined", join(stubs.functions, "\n"));
      if (recipe.per_case) write_file(recipe_path(made.library), recipe.to_bytes());
      write_file(made.library, read_file(scratch.path() / recipe.library));
    }
    made.undefined = split(read_file(folder / "undefined"), '\n');
  }

 private:
  /// By content: a file's time says little after a checkout, or within one tick of the clock.
  std::string hash_of(const std::string& path) {
    const std::lock_guard lock(mutex_);
    std::string& known = hashes_[path];
    std::error_code ignored;
    if (known.empty()) known = fs::is_regular_file(path, ignored) ? hash_text(read_file(path)) : "absent";
    return known;
  }

  static std::vector<std::string> headers_read(const Unit& unit, const fs::path& scratch) {
    std::set<std::string> headers;
    for (const std::string& name : prerequisites(read_file(scratch / (unit.main + ".d")))) {
      const fs::path path = name;
      const auto link = unit.links.find(*path.begin());
      if (link != unit.links.end()) {
        headers.insert(link->second + name.substr(link->first.size()));
      } else if (path.is_absolute()) {
        headers.insert(name);
      }
    }
    return {headers.begin(), headers.end()};
  }

  /// A unit that lacks one of ROCm's libraries fails the same way until that appears in one of these places.
  static std::vector<std::string> places_searched(const Unit& unit, const std::string& header) {
    if (header.empty()) return {};
    std::vector<std::string> places = {"/usr/include/" + header, "/usr/local/include/" + header};
    for (const std::string& word : unit.words) {
      if (word.starts_with('/') || word.starts_with("-I/"))
        places.push_back(fmt::format("{}/{}", word.substr(word.find('/')), header));
    }
    return places;
  }

  const fs::path cache_ = cache_folder();
  std::mutex mutex_;
  std::map<std::string, std::string> hashes_;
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

}  // namespace kg::build
