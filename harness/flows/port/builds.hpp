// Learns how a project's GPU sources are compiled, from what the project already has.
#pragma once

#include "compile/project.hpp"
#include "compile/recipe.hpp"
#include "flows/port/memo.hpp"
#include "library/source_index.hpp"

namespace kg::flows {

/// One source for one arch.
struct PortUnit {
  library::SourceUnit source;
  compile::Unit unit;
  bool has_real_pytorch = false;         ///< Otherwise it is translated by kernelgate, and has the stand-ins.
  std::set<translate::Remark> rejected;  ///< As in compile::LibraryPlan.
  std::set<std::string> own_port;
  std::vector<std::string> defines;
};

struct ArchBuild {
  std::string arch;
  std::string learnt_from;  ///< Such as "setup.py".
  std::vector<PortUnit> units;
  std::vector<std::string> untested;  ///< Parts of the build that are not here.
};

struct PortProject {
  fs::path folder;
  std::vector<fs::path> files;
  config::Config config;
  compile::BuildRequest options;  ///< Its sources and archs are not used.
};

/// Throws Error, with no verdict, if the arch's compiler is not installed.
ArchBuild learn_build(const PortProject& project, const std::string& arch, const Memo& memo);

}  // namespace kg::flows
