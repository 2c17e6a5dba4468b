#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "build/build.hpp"

namespace kg::pr {

/// The project on one side of the comparison, built.
struct Version {
  fs::path source;
  build::Build build;
  /// What it would be judged by: the text of each suite's own files, by their paths within the project.
  std::map<std::string, std::string> suite_files;
  std::set<std::string> suite_defines;
  std::vector<fs::path> suites;  ///< The libraries that hold them.
  /// Such a suite is built with the kernels' flags and other sources, so it can change while its files do
  /// not.
  bool has_suite_in_plugin = false;

  /// The libraries that can be timed here.
  std::vector<fs::path> timed_plugins() const;
};

Version build_version(const fs::path& source, build::Request request);

bool can_be_timed(const build::Product& product);

}  // namespace kg::pr
