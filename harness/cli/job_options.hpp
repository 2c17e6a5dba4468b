// The options that devices, list, check, tune, bench and run share.
#pragma once

#include "cli/command.hpp"
#include "compile/project.hpp"
#include "flows/job_flow.hpp"

namespace kg::cli {

class JobOptions {
 public:
  job::JobRequest settings;
  bool json = false;
  bool list_tests = false;

  /// Which plugins and devices.
  void declare_targets(Options& options);
  /// Those, which cases, and where results go.
  void declare_job(Options& options);
  /// The level, the seed and the search.
  void declare_cases(Options& options);
  /// Those, and what to make of the outcomes.
  void declare_checking(Options& options);
  /// --level, with "auto" among its words if that is the default.
  void declare_level(Options& options, const std::string& help);
  void declare_timing(Options& options);
  void declare_tuning(Options& options);
  /// --runs, and Google Benchmark's options.
  void declare_runs(Options& options);

  /// The settings with every option applied, and any sources built.
  job::JobRequest resolved(const translate::EditedFile& mutant = {}) const;
  /// Unless the options name a plugin, a device or a Python file, only the simulator is built for.
  void prefer_simulator();

  /// Unless the options name a plugin, the kernels run on the emulator.
  void prefer_emulator();

  /// Prints the job's summary and returns its exit code.
  Exit conclude(const flows::FinishedJob& finished) const;

 private:
  std::vector<std::string> plugins_, known_failures_, shapes_, kept_cases_;
  std::string out_ = "results", config_, shard_, junit_, tuning_, gtest_filter_ = "*", gtest_output_;
  std::string lcov_, keep_;
  std::string benchmark_out_, benchmark_format_ = "json";
  bool only_shapes_ = false;
  compile::BuildRequest request_;
  bool builds_ = false, checks_ = false, times_ = false, emulates_ = false;
};

}  // namespace kg::cli
