#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "job/request.hpp"
#include "library/source_index.hpp"

namespace kg::flows {

/// The project on one side of the comparison, built.
struct ProjectVersion {
  fs::path source;
  compile::Build build;
  std::vector<library::SourceUnit> units;
  /// What it would be judged by: the text of each suite's own files, by their paths within the project.
  std::map<std::string, std::string> suite_files;
  std::set<std::string> suite_defines;
  std::vector<fs::path> suites;  ///< The libraries that hold them.
  /// Such a suite is built with the kernels' flags and other sources, so it can change while its files do
  /// not.
  bool has_suite_in_plugin = false;

  std::vector<job::PluginChoice> timed_plugins;  ///< Those that can be timed here.
};

ProjectVersion build_version(const fs::path& source, compile::BuildRequest request);

}  // namespace kg::flows
