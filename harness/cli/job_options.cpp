#include "cli/job_options.hpp"

#include <algorithm>

#include "cli/build_options.hpp"
#include "job/coverage.hpp"
#include "job/sources.hpp"
#include "job/summary.hpp"
#include "loader/locations.hpp"
#include "support/text.hpp"

namespace kg::cli {
namespace {

results::Shard parse_shard(const std::string& text) {
  if (text.empty()) return {};
  const std::vector<std::string> parts = split(text, '/');
  const std::int64_t index = parse_integer(parts.front()).value_or(0);
  const std::int64_t count = parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 1 || index > count || count > 100'000) {
    throw bad_input("--shard takes I/N with I from 1 to N, such as 2/4, not '{}'", text);
  }
  return {static_cast<int>(index), static_cast<int>(count)};
}

}  // namespace

void JobOptions::declare_targets(Options& options) {
  job::Selection& selection = settings.selection;
  options.repeated("--plugin", "NAME|PATH", plugins_,
                   "cuda, hip, sim, cpu or a plugin's file; by default every usable one");
  options.repeated("--suite", "PATH", selection.suites, "A library of further suites");
  options.repeated("--device", "DEVICE", selection.devices,
                   "An index, an id, or a pattern on the arch or the model");
  options.repeated("--filter", "GLOB", selection.filters,
                   "A pattern on op/case; with no wildcard, one op or exactly one case");
  options.repeated("--variant", "GLOB", selection.variants, "A pattern on the kernel's variant");
  options.text("--out", "DIR", out_, "Where result files go");
  options.number("--timeout", "SECONDS", selection.timeout, 0.01, 1e6,
                 "How long a case of ordinary size may take");
  options.flag("--json", json, "Print one JSON document");
}

void JobOptions::declare_job(Options& options) {
  builds_ = true;
  options.repeated("source", "SOURCE", request_.sources,
                   "Your own source files, or a folder of them, to build first");
  declare_targets(options);
  declare_build_options(options, request_);
  options.text("--shard", "I/N", shard_, "Run the I-th of N even parts of the cases, from 1");
  options.text("--config", "FILE", config_, "The kernelgate.toml to use; by default the one in this folder");
  options.repeated("--known-failures", "FILE", known_failures_, "A file of [[known_failure]] tables");
  options.repeated("--shapes", "OP=FILE", shapes_, "A CSV file of further cases for an op");
  options.flag("--only-shapes", only_shapes_, "Those cases stand in place of the op's own");
}

void JobOptions::declare_checking(Options& options) {
  checks_ = true;
  std::vector<std::string> levels = {"quick", "full", "huge"};
  if (settings.level == "auto") levels.emplace_back("auto");
  options.choice("--level", settings.level, levels,
                 settings.level == "auto"
                     ? "auto is full on a GPU and quick elsewhere"
                     : "quick for a PR, full for the night, huge for tensors past 2^31 elements");
  options.integer("--seed", settings.seed, 0, INT64_MAX, "Of the data and of the simulator's schedule");
  options.text("--junit", "FILE", junit_, "Write a JUnit report");
  options.flag("--fail-fast", settings.fail_fast, "After a kernel's first failure, skip its other cases");
  options.number("--shrink", "SECONDS", settings.shrink_seconds, 0, 1e6,
                 "How long to look for a smaller failing case");
}

void JobOptions::declare_timing(Options& options) {
  options.choice("--timer", settings.timer, {"auto", "graph", "events", "wall"},
                 "A timer that a kernel or device cannot serve gives way to the next");
  options.text("--tuning", "DIR", tuning_, "A folder of stored tuning, besides --out");
}

void JobOptions::declare_tuning(Options& options) {
  options.flag("--retune", settings.retune, "Search again where a stored choice still holds");
  options.flag("--exhaustive", settings.exhaustive, "Time every configuration in full");
  options.number("--budget", "SECONDS", settings.tune_seconds, 0, 1e6,
                 "How long to screen one case's configurations");
}

job::Settings JobOptions::resolved() const {
  job::Settings all = settings;
  job::Selection& selection = all.selection;
  if (out_.empty() || (fs::exists(out_) && !fs::is_directory(out_)))
    throw bad_input("--out '{}' is not a folder", out_);
  const std::string& configs = all.configs;
  if (configs != "default" && configs != "sample" && configs != "all" && configs != "tuned" &&
      configs.find('=') == configs.npos) {
    throw bad_input(
        "--configs takes a word that --help lists, or a configuration such as 'threads=128', not '{}'",
        configs);
  }
  all.out = out_;
  all.junit = junit_;
  all.tuning = tuning_;
  selection.shard = parse_shard(shard_);
  selection.config = config::load_for(config_);

  // With sources, a backend's name picks what to build; a plugin's file is loaded as ever.
  build::Request request = request_;
  request.config = config_;
  request.only_to_time = !checks_;
  std::vector<std::string> files;
  for (const std::string& word : plugins_) {
    (std::ranges::count(loader::kBackends, word) > 0 ? request.backends : files).push_back(word);
  }
  if (builds_ && request.sources.empty() && files.empty() && job::lists_sources(selection.config)) {
    request.sources = {config_.empty() ? "." : config_};
  }
  if (request.sources.empty() || !files.empty())
    selection.plugins = job::choose_plugins(request.sources.empty() ? plugins_ : files);
  if (!request.sources.empty()) job::add_sources(request, all);
  for (const std::string& file : known_failures_) {
    for (config::KnownFailure& known : config::load_known_failures(file))
      selection.config.known_failures.push_back(std::move(known));
  }
  for (const std::string& word : shapes_) {
    const std::size_t sign = word.find('=');
    if (sign == std::string::npos)
      throw bad_input("--shapes takes OP=FILE, such as rms_norm=shapes.csv, not '{}'", word);
    selection.config.shapes.push_back({word.substr(0, sign), word.substr(sign + 1)});
  }
  for (config::ShapesFile& shapes : selection.config.shapes) shapes.replace = shapes.replace || only_shapes_;
  return all;
}

Exit JobOptions::conclude(job::Job& job) const {
  job::review_job(job);
  // The findings are shown even if the disk has no room for them.
  std::exception_ptr unwritten;
  try {
    job.publish();
  } catch (const Error&) {
    unwritten = std::current_exception();
    job.gaps.emplace_back("the results could not be written");
  }
  fmt::print(json ? stderr : stdout, "{}", job::summary_text(job));
  if (json) fmt::print("{}", job::summary_json(job));
  if (unwritten) std::rethrow_exception(unwritten);
  return job.exit_code();
}

}  // namespace kg::cli
