// Makes the base compile against its own files, however a path into the working tree was given.
#pragma once

#include <map>
#include <string>

#include "compile/project.hpp"
#include "flows/pr/revision.hpp"

namespace kg::flows {

/// A kernelgate.toml that says nothing, for a base that has none.
fs::path empty_rules_file();

/// The request with the paths of its includes and flags turned to the base's copy.
compile::BuildRequest request_for_base(compile::BuildRequest request, const Revision& revision);

/// While it lives, CPATH and its kin name the base's copy.
class BaseEnvironment {
 public:
  explicit BaseEnvironment(const Revision& revision);
  BaseEnvironment(const BaseEnvironment&) = delete;
  BaseEnvironment& operator=(const BaseEnvironment&) = delete;
  ~BaseEnvironment();

 private:
  std::map<std::string, std::string> earlier_;
};

/// Turns the absolute paths in the copy's kernelgate.toml files and symbolic links to the copy.
void redirect_absolute_paths(const Revision& revision);

}  // namespace kg::flows
