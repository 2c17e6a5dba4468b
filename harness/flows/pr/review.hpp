#pragma once

#include <functional>

#include "compile/project.hpp"
#include "flows/ab.hpp"

namespace kg::flows {

struct ReviewRequest {
  std::string ref;
  fs::path project;
  compile::BuildRequest request;  ///< For both sides; its sources are not used.
  std::string config;             ///< In place of the base's kernelgate.toml, if not empty.
  job::JobRequest job;            ///< What the checks and timings of both sides share.
  Experiment experiment;          ///< It has no sides yet.
  std::function<gate::Policy(const config::Config&)> policy;
  /// A maintainer has agreed to the change's concessions, and to doing without a base that does not build.
  bool approved = false;
  bool checks_all = false;  ///< Even the kernels that are as in the base.
};

/// Builds, checks and times the project at `ref` and as it stands, both by the base's suites and settings.
gate::Comparison run_review(const ReviewRequest& review);

}  // namespace kg::flows
