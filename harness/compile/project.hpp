#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "support/emulation.hpp"
#include "translate/source_file.hpp"
#include "translate/translate.hpp"

namespace kg::compile {

/// What the command line asks for.
struct BuildRequest {
  std::vector<std::string> sources;  ///< Files and folders.
  std::string config;  ///< It, or else this folder's, serves if none lies with the first source.
  std::vector<Backend> backends;
  std::vector<std::string> archs, includes, defines, flags;
  bool no_translation = false;
  std::string cuda_home, rocm_path;
  bool only_to_time = false;     ///< Leaves out what nobody named and no device here could time.
  bool keeps_libraries = false;  ///< They may be taken to a machine that has other devices.
  EmulationDefault emulation = EmulationDefault::kAlways;
  std::vector<std::string> devices;  ///< The words of --device. An emulated one names an arch to build for.
  /// In `pr`: the top of the working tree, and that of the side which is being built.
  fs::path head_tree, own_tree;
  translate::EditedFile mutant;  ///< In `mutate`.
};

/// The user's sources and settings, with the command line laid over kernelgate.toml.
class Project {
 public:
  explicit Project(const BuildRequest& request);

  const std::string& name() const { return name_; }
  const fs::path& folder() const { return folder_; }
  const config::Config& config() const { return config_; }
  /// Those among the sources. They are run, and not compiled.
  const std::vector<fs::path>& python_files() const { return python_files_; }

  /// Everything for one vendor's GPUs, for the simulator's run of that branch, or for the cpu (kNone).
  /// -I and -D among the flags count as includes and defines. Sources are single files, less the suites and
  /// those that another source includes.
  config::Compilation compilation(translate::Vendor vendor, bool simulated) const;
  config::Compilation suites() const;

  translate::Closure closure(const fs::path& source, const config::Compilation& compilation) const;

 private:
  std::vector<fs::path> sources_of(Backend backend) const;
  config::Compilation merged(const std::vector<Backend>& backends) const;
  void sort_sources();

  std::string name_;
  fs::path folder_;
  config::Config config_;
  std::vector<fs::path> suites_, python_files_;
  mutable translate::SourceFiles files_;
};

/// Whether the file is one that a compiler takes, by its name.
bool is_source_name(const fs::path& path);

/// Whether it declares kernels to the harness.
bool is_binding(const translate::Closure& closure);

}  // namespace kg::compile
