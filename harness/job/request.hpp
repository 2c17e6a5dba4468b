// What a job is asked to do.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "check/test_adapter.hpp"
#include "compile/build.hpp"
#include "config/config.hpp"
#include "measure/timing.hpp"
#include "results/caveat.hpp"
#include "results/rows.hpp"
#include "support/emulation.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "table/spelling.hpp"
#include "worker/protocol.hpp"

namespace kg::job {

struct PluginChoice {
  std::string name;  ///< As the user gave it: a backend or a path.
  fs::path path;
  bool named = false;  ///< The user asked for it, so there is no verdict without it.
  bool bundled = false;
  std::vector<std::string> replay;              ///< The words that pick it again.
  std::vector<results::Caveat> rejected_lines;  ///< Of its source, if this job built it.
  /// How what was compiled differs from the user's source. Known only if this job built the plugin.
  std::optional<std::vector<results::Caveat>> source_changes;
  bool emulated = false;  ///< Its GPU code runs on the emulator.
  fs::path twin;          ///< The same kernels for the emulator, if it cannot load `path`.
  /// The archs to emulate besides those that --device names. With none, it is all that it has code for.
  std::vector<std::string> emulated_archs;
  bool only_without_gpu = false;         ///< It is left out if another plugin has a GPU,
  bool only_without_nvidia_gpu = false;  ///< or one of NVIDIA's.
  /// If it is for the simulator: the backends whose own compilers see the same lines of source.
  std::vector<Backend> same_source_as;
  std::optional<worker::PythonSetup> python;  ///< Set if `path` is a Python file.

  /// The choice that runs the same kernels on the emulator.
  PluginChoice on_emulator() const;
};

/// The plugins for the words given to --plugin; with none, the bundled ones. "emu" stands for the bundled hip
/// and cuda plugins on the emulator.
std::vector<PluginChoice> choose_plugins(const std::vector<std::string>& words);

/// Says where the bundled kernels are emulated. `archs` are those of --arch.
void narrow_bundled_emulation(std::vector<PluginChoice>& choices, EmulationDefault when,
                              const std::vector<std::string>& archs);

/// Which kernels, devices and cases.
struct Selection {
  std::vector<PluginChoice> plugins;
  std::vector<std::string> suites;    ///< Paths.
  std::vector<std::string> devices;   ///< Each an index, an id, or a pattern on the arch or the model.
  std::vector<std::string> filters;   ///< Patterns on op/case. One with no wildcard names a case or an op.
  std::vector<std::string> variants;  ///< Patterns.
  std::set<std::string> left_out;     ///< Kernels, as "OP/VARIANT", that are not to run.
  table::Shard shard;
  config::Config config;
  double timeout = 30;  ///< Seconds for an ordinary case.
};

/// What building the user's sources found, besides the plugins.
struct Compiled {
  Exit exit = Exit::kPassed;
  std::vector<results::CheckRow> rows;      ///< Less what the job itself knows: run, date, commit and shard.
  std::vector<std::string> needs_emulator;  ///< Reasons for no verdict, unless the emulator runs a case.
  std::vector<std::string> untested;        ///< What was asked for and not built.
  std::vector<std::string> own_libraries;   ///< Each suite in these needs a kernel.
  std::shared_ptr<const compile::Build> build;  ///< Null if the job was given no sources.
};

struct JobRequest {
  Selection selection;
  Compiled compiled;
  fs::path out = "results";

  std::optional<Level> level = Level::kQuick;  ///< With none, it is full on a GPU and quick elsewhere.
  std::int64_t seed = 1;
  std::string configs = "sample";
  bool fail_fast = false;                   ///< A kernel's first failure skips the rest of its cases.
  double shrink_seconds = 3;                ///< For each cause of failure.
  double search_effort = 1;                 ///< The budget of the search, as a multiple of the usual one.
  std::optional<check::TestOptions> tests;  ///< If set, the cases are checked as GoogleTest tests.

  fs::path tuning;  ///< Where stored tuning is read; empty means `out`.
  bool retune = false;
  bool exhaustive = false;
  double tune_seconds = 2;

  std::optional<measure::Timer> timer;  ///< With none, each case gets the best that it can use.
  std::int64_t runs = 5;
  bool baseline = false;  ///< Each op's baseline is timed beside its kernels.
};

}  // namespace kg::job
