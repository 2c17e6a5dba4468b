// The builds of a plugin whose kernels are compiled per case.
#pragma once

#include <map>
#include <optional>

#include "loader/plugin.hpp"

namespace kg::worker {

class Instances {
 public:
  bool has_all(const std::vector<std::string>& definitions) const;
  /// Builds and loads those that are new, and returns the ones that loaded, for the caller to attach.
  std::vector<const loader::Plugin*> add(const fs::path& plugin, std::vector<std::string> definitions);
  /// The same kernel in one of them. If that did not build, the case fails.
  const loader::Kernel& kernel(const loader::Kernel& like, const std::string& definitions) const;

 private:
  struct Entry {
    std::optional<loader::Plugin> plugin;
    std::string error;
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace kg::worker
