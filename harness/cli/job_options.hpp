// The options that devices, list, check, tune, bench and run share.
#pragma once

#include "build/project.hpp"
#include "cli/command.hpp"
#include "job/job.hpp"

namespace kg::cli {

class JobOptions {
 public:
  job::Settings settings;
  bool json = false;

  /// Which plugins and devices.
  void declare_targets(Options& options);
  /// Those, which cases, and where results go.
  void declare_job(Options& options);
  void declare_checking(Options& options);
  void declare_timing(Options& options);
  void declare_tuning(Options& options);

  /// The settings with every option applied, and any sources built.
  job::Settings resolved() const;

  /// Writes the job's results, prints its summary and returns its exit code.
  Exit conclude(job::Job& job) const;

 private:
  std::vector<std::string> plugins_, known_failures_, shapes_;
  std::string out_ = "results", config_, shard_, junit_, tuning_;
  bool only_shapes_ = false;
  build::Request request_;
  bool builds_ = false, checks_ = false;
};

}  // namespace kg::cli
