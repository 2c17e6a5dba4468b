#include "cli/job_options.hpp"

#include <algorithm>

#include "cli/build_options.hpp"
#include "cli/option_values.hpp"
#include "config/kept_cases.hpp"
#include "coverage/lcov.hpp"
#include "flows/source_build.hpp"
#include "render/benchmark_json.hpp"
#include "render/job_summary.hpp"
#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::cli {
namespace {

std::vector<config::KeptCase> searched_cases(const job::JobResults& found) {
  std::vector<config::KeptCase> cases;
  for (const job::CaseResult& result : found.cases) {
    if (result.is_searched && result.known == nullptr)
      cases.push_back({result.item.kernel->op, result.item.name});
  }
  return cases;
}

}  // namespace

void JobOptions::declare_targets(Options& options) {
  job::Selection& selection = settings.selection;
  options.repeated("--plugin", "NAME|PATH", plugins_,
                   join(backend_names(), ", ") + " or a plugin's file; by default every usable one");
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
                   "Your own source files or a folder of them, to build first; or Python files");
  declare_targets(options);
  declare_build_options(options, request_);
  options.text("--shard", "I/N", shard_, "Run the I-th of N even parts of the cases, from 1");
  options.text("--config", "FILE", config_, "The kernelgate.toml to use; by default the one in this folder");
  options.repeated("--known-failures", "FILE", known_failures_, "A file of [[known_failure]] tables");
  options.repeated("--shapes", "OP=FILE", shapes_, "A CSV file of further cases for an op");
  options.flag("--only-shapes", only_shapes_, "Those cases stand in place of the op's own");
}

void JobOptions::declare_level(Options& options, const std::string& help) {
  std::vector<std::optional<Level>> levels(kCheckLevels.begin(), kCheckLevels.end());
  if (!settings.level) levels.emplace_back();
  const auto name_of = [](const std::optional<Level>& level) { return level ? to_text(*level) : "auto"; };
  options.choice("--level", settings.level, levels, name_of, help);
}

void JobOptions::declare_cases(Options& options) {
  checks_ = true;
  declare_level(options, settings.level
                             ? "quick for a PR, full for the night, huge for tensors past 2^31 elements"
                             : "auto is full on a GPU and quick elsewhere");
  options.integer("--seed", settings.seed, 0, INT64_MAX,
                  "Of the data, and of the simulated or emulated schedule");
  options.number("--search", "EFFORT", settings.search_effort, 0, 1e6,
                 "How much to search for more cases with no GPU, as a multiple of the usual; 0 for none");
  options.repeated("--cases", "FILE", kept_cases_, "Also check the cases that --keep put in this file");
}

void JobOptions::declare_checking(Options& options) {
  declare_cases(options);
  options.text("--junit", "FILE", junit_, "Write a JUnit report");
  options.flag("--fail-fast", settings.fail_fast, "After a kernel's first failure, skip its other cases");
  options.number("--shrink", "SECONDS", settings.shrink_seconds, 0, 1e6,
                 "How long to look for a smaller failing case");
  options.text("--keep", "FILE", keep_, "Add the useful cases that the search finds to this CSV file");
  options.text("--lcov", "FILE", lcov_, "Also write the lines and branches that ran to this lcov file");
  options.text("--gtest_filter", "PATTERNS", gtest_filter_,
               "Check only the cases that GoogleTest's filter selects");
  options.flag("--gtest_list_tests", list_tests, "List the cases by their GoogleTest names, and run none");
  options.text("--gtest_output", "xml:FILE", gtest_output_, "The same as --junit FILE");
}

void JobOptions::declare_timing(Options& options) {
  using measure::Timer;
  times_ = true;
  const auto name_of = [](const std::optional<Timer>& timer) { return timer ? timer_name(*timer) : "auto"; };
  options.choice("--timer", settings.timer, {std::nullopt, Timer::kGraph, Timer::kEvents, Timer::kWall},
                 name_of, "A timer that a kernel or device cannot serve gives way to the next");
  options.text("--tuning", "DIR", tuning_, "A folder of stored tuning, besides --out");
}

void JobOptions::declare_tuning(Options& options) {
  options.flag("--retune", settings.retune, "Search again where a stored choice still holds");
  options.flag("--exhaustive", settings.exhaustive, "Time every configuration in full");
  options.number("--budget", "SECONDS", settings.tune_seconds, 0, 1e6,
                 "How long to screen one case's configurations");
}

void JobOptions::declare_runs(Options& options) {
  options.integer("--runs,--benchmark_repetitions", settings.runs, 1, 10'000,
                  "Fresh processes, each of which times every case");
  options.flag("--baseline", settings.baseline,
               "Also time the reference of each Python op, and show the speed-up");
  options.text("--benchmark_out", "FILE", benchmark_out_, "Also write the times as Google Benchmark's JSON");
  options.choice("--benchmark_out_format", benchmark_format_, {"json"}, "The format of that file");
}

void JobOptions::prefer_simulator() {
  if (plugins_.empty() && settings.selection.devices.empty() &&
      std::ranges::none_of(request_.sources, is_python_file))
    plugins_ = {to_text(Backend::kSim)};
}

void JobOptions::prefer_emulator() {
  emulates_ = true;
  if (plugins_.empty()) plugins_ = {to_text(Backend::kEmu)};
}

job::JobRequest JobOptions::resolved(const translate::EditedFile& mutant) const {
  job::JobRequest all = settings;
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
  if (!gtest_output_.empty() &&
      (!gtest_output_.starts_with("xml:") || gtest_output_.ends_with('/') || gtest_output_ == "xml:"))
    throw bad_input("--gtest_output takes xml:FILE, not '{}'", gtest_output_);
  if (checks_)
    all.tests = {gtest_filter_,
                 gtest_output_.empty() ? junit_ : gtest_output_.substr(gtest_output_.find(':') + 1)};
  all.tuning = tuning_;
  selection.shard = parse_shard(shard_);
  selection.config = config::load_for(config_);

  // With sources, a backend's name picks what to build; a plugin's file is loaded as ever.
  compile::BuildRequest request = request_;
  request.config = config_;
  request.mutant = mutant;
  request.only_to_time = !checks_ && !emulates_;
  request.emulation = request.only_to_time ? EmulationDefault::kNever
                      : times_             ? EmulationDefault::kWithoutCard
                                           : EmulationDefault::kAlways;
  request.devices = selection.devices;
  std::vector<std::string> files;
  for (const std::string& word : plugins_) {
    if (const std::optional<Backend> backend = parse_backend(word)) {
      request.backends.push_back(*backend);
    } else {
      (is_python_file(word) ? request.sources : files).push_back(word);
    }
  }
  if (builds_ && request.sources.empty() && files.empty() && flows::lists_sources(selection.config)) {
    request.sources = {config_.empty() ? "." : config_};
  }
  if (request.sources.empty() || !files.empty())
    selection.plugins = job::choose_plugins(request.sources.empty() ? plugins_ : files);
  if (builds_) job::narrow_bundled_emulation(selection.plugins, request.emulation, request.archs);
  if (!request.sources.empty()) flows::add_sources(request, all);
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
  selection.config.kept_cases.insert(selection.config.kept_cases.end(), kept_cases_.begin(),
                                     kept_cases_.end());
  if (!keep_.empty() && fs::exists(keep_))
    config::read_kept_cases(keep_);  // Better refused now than after the job.
  for (config::ShapesFile& shapes : selection.config.shapes) shapes.replace = shapes.replace || only_shapes_;
  return all;
}

Exit JobOptions::conclude(const flows::FinishedJob& finished) const {
  const job::Job& job = *finished.job;
  const job::JobResults& found = finished.found;
  fmt::print(json ? stderr : stdout, "{}", render::summary_text(job, found));
  if (json) fmt::print("{}", render::summary_json(job, found));
  if (finished.write_error) std::rethrow_exception(finished.write_error);
  if (!benchmark_out_.empty()) write_file(benchmark_out_, render::benchmark_json(job, found));
  if (!lcov_.empty()) write_file(lcov_, coverage::to_lcov(found.coverage));
  if (!keep_.empty()) config::keep_cases(keep_, searched_cases(found));
  return finished.exit_code();
}

}  // namespace kg::cli
