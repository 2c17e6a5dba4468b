#include "flows/port/memo.hpp"

#include "compile/cache.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/python.hpp"

namespace kg::flows {

std::string Memo::recall(const std::string& key, const std::function<std::string()>& work) const {
  const fs::path file = compile::cache_folder() / "units" / (hash_text(key) + ".port");
  constexpr std::size_t kChecksumLength = 16;
  if (std::error_code ignored; !is_fresh_ && fs::is_regular_file(file, ignored)) {
    const std::string kept = read_file(file);
    std::string value = kept.substr(std::min(kChecksumLength, kept.size()));
    fs::last_write_time(file, fs::file_time_type::clock::now(),
                        ignored);  // The cache drops what is long unused.
    if (kept.starts_with(hash_text(value))) return value;
  }
  std::string value = work();
  write_file(file, hash_text(value) + value);
  return value;
}

std::string digest_of_files(const std::vector<fs::path>& files) {
  std::string all;
  for (const fs::path& file : files) all += file.string() + hash_text(read_file(file));
  return hash_text(all);
}

std::string python_identity() {
  static const std::string identity = [] {
    if (!fs::exists(python_program()) && find_program(python_program()).empty()) return std::string();
    const char* script =
        "import os, sys; print(sys.version, [(p, os.stat(p).st_mtime) for p in sys.path[1:] if "
        "os.path.exists(p)])";
    return run_captured({{python_program(), "-c", script}, "/"}).out;
  }();
  return identity;
}

}  // namespace kg::flows
