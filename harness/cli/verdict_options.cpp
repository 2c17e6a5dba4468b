#include "cli/verdict_options.hpp"

#include <iostream>

#include "render/gate_output.hpp"
#include "render/sarif.hpp"

namespace kg::cli {

void PolicyOptions::declare(Options& options) {
  options.repeated("--floor", "[GLOB=]PERCENT", floors,
                   "Ignore changes up to this size, in all cases or some (default 1)");
  options.repeated("--filter", "GLOB", filters, "Only the cases whose op/case matches");
  options.text("--config", "FILE", config, "Settings, in place of kernelgate.toml");
}

void PolicyOptions::declare_archs(Options& options) {
  options.repeated("--arch", "ARCH", archs, "Only this arch");
}

void PolicyOptions::declare_accepted(Options& options) {
  options.repeated("--accept", "FILE", accepted, "A CSV file of accepted changes");
}

void PolicyOptions::declare_head_level(Options& options) {
  options.level("--head-level", head_level, {Level::kNone, Level::kQuick, Level::kFull, Level::kHuge},
                "The head is meant to be checked only at this level, whatever the base was");
}

gate::Policy PolicyOptions::policy(const config::Config& file) const {
  gate::Policy policy = gate::configured_policy(file);
  policy.filters = filters;
  policy.archs = archs;
  if (head_level != Level::kUnstated) policy.head_level = head_level;
  for (const std::string& floor : floors) policy.set_floor(floor);
  for (const std::string& path : accepted) {
    for (gate::Accepted& row : gate::read_accepted(table::Source(fs::path(path))))
      policy.accepted.push_back(std::move(row));
  }
  return policy;
}

void VerdictOutput::declare(Options& options) {
  options.flag("--json", json, "Print one JSON document");
  options.text("--junit", "FILE", junit, "Also write JUnit XML");
  options.text("--markdown", "FILE", markdown, "Also write Markdown that fits a comment on a pull request");
}

Exit VerdictOutput::write(const gate::Comparison& outcome) const {
  if (json) {
    render::write_json(std::cout, outcome);
  } else {
    std::cout << render::to_terminal(outcome);
  }
  if (!std::cout.flush()) throw bad_input("cannot write to standard output");
  if (!junit.empty()) write_file(junit, render::to_junit(outcome));
  if (!markdown.empty()) write_file(markdown, render::to_markdown(outcome));
  if (!sarif.empty()) write_file(sarif, render::to_sarif(outcome.annotations));
  return outcome.exit();
}

Exit VerdictOutput::write_outcome_of(const std::function<gate::Comparison()>& judge) const {
  gate::Comparison outcome;
  try {
    outcome = judge();
  } catch (const Error& error) {
    if (error.code() != Exit::kBadInput) write(gate::stopped_by(error));
    throw;
  }
  return write(outcome);
}

void ExperimentOptions::declare(Options& options) {
  constexpr std::int64_t kMost = 10'000;
  options.text("--device", "DEVICE", device, "The device to time on");
  options.integer("--runs", runs, 1, kMost, "Fresh processes of each side to start with");
  options.integer(
      "--max-runs", most_runs, 1, kMost,
      fmt::format("The most for a case that stays open (default: {} times --runs)", flows::kMostRunsFactor));
  options.text("--tuning", "DIR", tuning, "Stored tuning for both sides (default: --out, or results)");
  options.text("--out", "DIR", out, "Keep the runs in a new folder here");
}

job::JobRequest ExperimentOptions::request() const {
  if (!tuning.empty() && !fs::exists(tuning)) throw bad_input("--tuning: there is no folder {}", tuning);
  job::JobRequest request{.tuning = fs::absolute(!tuning.empty() ? tuning : !out.empty() ? out : "results")};
  if (!device.empty()) request.selection.devices = {device};
  return request;
}

flows::Experiment ExperimentOptions::experiment(const fs::path& scratch) const {
  if (most_runs != 0 && most_runs < runs)
    throw bad_input("--max-runs {} is less than --runs {}", most_runs, runs);
  return {{},
          {},
          fs::absolute(out.empty() ? scratch : fs::path(out)) / ("ab-" + results::new_run_label()),
          static_cast<int>(runs),
          static_cast<int>(most_runs != 0 ? most_runs : flows::kMostRunsFactor * runs)};
}

gate::Comparison ExperimentOptions::noting_runs(gate::Comparison outcome,
                                                const flows::Experiment& experiment) const {
  if (!out.empty()) outcome.notes.push_back(fmt::format("The runs are in {}.", experiment.folder.string()));
  return outcome;
}

}  // namespace kg::cli
