// The finished steps of a job that has not finished, so that another process can go on from there.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "support/files.hpp"

namespace kg::job {

/// Safe to use from several threads. Until `start` it holds nothing and writes nothing.
class Journal {
 public:
  /// Keeps a hidden file under `out`. With `resume`, takes over the newest one of the same signature that
  /// no living process holds; returns whether there was one.
  bool start(const fs::path& out, const std::string& signature, bool resume);

  std::optional<std::string> find(const std::string& key) const;
  void record(const std::string& key, const std::string& value);

  /// The job is complete: removes its file, and the abandoned ones of its signature.
  void finish();

 private:
  void read_entries();

  mutable std::mutex mutex_;
  fs::path path_;
  std::string signature_;
  Descriptor file_;  ///< Locked for as long as it is open.
  std::map<std::string, std::string> entries_;
};

}  // namespace kg::job
