#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "flows/ab.hpp"
#include "gate/outcome.hpp"
#include "gate/policy.hpp"

/// The options that gate, history, ab and pr share.
namespace kg::cli {

struct PolicyOptions {
  std::string config;
  Level head_level = Level::kUnstated;
  std::vector<std::string> floors, filters, archs, accepted;

  /// --config, --floor and --filter.
  void declare(Options& options);
  void declare_archs(Options& options);
  void declare_accepted(Options& options);
  void declare_head_level(Options& options);
  /// The file's policy, overridden by the options.
  gate::Policy policy(const config::Config& file) const;
};

struct VerdictOutput {
  bool json = false;
  std::string junit, markdown, sarif;

  void declare(Options& options);
  Exit write(const gate::Comparison& outcome) const;
  /// Writes what `judge` returns. If it throws for any cause but bad input, writes that instead, and
  /// rethrows.
  Exit write_outcome_of(const std::function<gate::Comparison()>& judge) const;
};

struct ExperimentOptions {
  std::string device, tuning, out;
  std::int64_t runs = gate::kUsualRuns;
  std::int64_t most_runs = 0;

  void declare(Options& options);
  /// What both sides share of their jobs.
  job::JobRequest request() const;
  /// It still lacks its sides. Without --out the runs go to `scratch`.
  flows::Experiment experiment(const fs::path& scratch) const;
  /// Adds where the runs are, if they are kept.
  gate::Comparison noting_runs(gate::Comparison outcome, const flows::Experiment& experiment) const;
};

}  // namespace kg::cli
