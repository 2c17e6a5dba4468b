#pragma once

#include <string>
#include <vector>

#include "compile/planner.hpp"
#include "support/error.hpp"

/// Compiles a user's sources into plugins.
namespace kg::compile {

enum class BuildStatus {
  kPlanned,       ///< Nothing was run.
  kBuilt,         ///< It can run here.
  kCompiledOnly,  ///< No card here can run it, though the emulator may; or it has no binding.
  kFailed,
  kSkipped  ///< This machine lacks what it takes to compile it.
};

struct Product {
  PluginTarget target;
  LibraryPlan plan;
  BuildStatus status = BuildStatus::kPlanned;
  std::string reason;  ///< Why it failed or was skipped, in a line.
  fs::path library;    ///< Empty unless one was linked.
  fs::path twin;       ///< What the emulator loads in its place, if anything.
  bool fresh = false;
  std::vector<translate::Remark> errors;
  fs::path log;  ///< All that the compiler said, if it failed.
  std::vector<std::string> undefined;
  std::vector<fs::path> objects;
  bool needs_other_arch = false;  ///< It failed only on instructions that its arch lacks.
  bool left_to_emulator = false;  ///< The simulator cannot compile it, and the emulator runs the same source.

  bool can_be_emulated() const { return !target.emulated.empty() && !library.empty(); }
  bool is_suite() const { return !target.backend; }
  /// "hip gfx942"
  std::string title() const;
};

struct Build {
  std::string name;
  config::Config config;
  std::vector<Product> products;
  std::vector<fs::path> python_files;

  /// Whether the sources declare any kernel. If not, they are only compiled.
  bool has_binding() const;
  /// The lines of CUDA source that ROCm would reject, were they not translated.
  std::set<translate::Remark> rejected() const;
  Exit exit() const;
};

/// Decides what to compile and how, without doing it.
Build plan_build(const Project& project, const BuildRequest& request);

/// Plans, then compiles and links whatever the cache lacks.
Build build_project(const Project& project, const BuildRequest& request);

/// Copies the libraries out of the cache, under names that stay the same from build to build.
void copy_libraries(Build& build, const fs::path& folder);

struct Instance {
  fs::path library;
  std::string error;  ///< Why there is no library.
};

/// Builds a plugin again with each set of macros that its kernels asked for, a NAME=VALUE to a line.
std::vector<Instance> build_instances(const fs::path& plugin, const std::vector<std::string>& definitions);

/// Writes the HIP form of the sources and their headers under `folder`, and returns the files.
std::vector<fs::path> emit_translation(const Project& project, const fs::path& folder);

/// A path, or a "FILE:LINE", from the current folder if it lies below that.
std::string shown(const std::string& place);

}  // namespace kg::compile
