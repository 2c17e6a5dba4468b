// check, cost, tune and bench, and run, which is the four in a row.
#include "cli/job_options.hpp"
#include "job/steps.hpp"
#include "render/triton_configs.hpp"
#include "render/tuning_header.hpp"
#include "results/csv.hpp"

namespace kg::cli {
namespace {

void declare_resume(Options& options, bool& resume) {
  options.flag("--resume", resume,
               "Go on with the unfinished job of the same options and plugins under --out");
}

Exit run_or_list(const JobOptions& shared, flows::JobKind kind, bool resume = false) {
  if (!shared.list_tests) return shared.conclude(flows::run_job({kind, shared.resolved(), resume}));
  job::Job job(shared.resolved());
  job::list_tests(job);
  return job.fleet.targets.empty() ? worst(job.exit_code({}), Exit::kNoVerdict) : job.exit_code({});
}

struct CheckCommand {
  JobOptions shared;

  void declare(Options& options) {
    shared.declare_job(options);
    shared.declare_checking(options);
    options.text("--configs", "WHICH", shared.settings.configs,
                 "default; sample, which adds one other to each case; all; or one such as 'threads=128'");
  }

  Exit run() const { return run_or_list(shared, flows::JobKind::kCheck); }
};

struct CostCommand {
  JobOptions shared;

  void declare(Options& options) {
    shared.settings.configs = "default";
    shared.declare_job(options);
    options.text("--configs", "WHICH", shared.settings.configs, "default; all; or one such as 'threads=128'");
  }

  Exit run() {
    shared.prefer_emulator();
    return shared.conclude(flows::run_job({flows::JobKind::kCount, shared.resolved()}));
  }
};

struct TuneCommand {
  JobOptions shared;
  bool resume = false;
  std::string csv, header, triton;

  void declare(Options& options) {
    shared.declare_job(options);
    shared.declare_timing(options);
    shared.declare_tuning(options);
    declare_resume(options, resume);
    options.text("--export-csv", "FILE", csv, "Write the choices, stored ones included, as CSV");
    options.text("--export-header", "FILE", header,
                 "Check them on other shapes, and write a C++ header that finds the nearest tuned one");
    options.text("--export-triton", "FILE", triton,
                 "Check them on other shapes, and write a Python module that gives them to triton.autotune");
    shared.settings.level.reset();
    shared.declare_level(options, "Of the checks for an export; auto is full on a GPU and quick elsewhere");
  }

  Exit run() const {
    flows::FinishedJob finished = flows::run_job(
        {flows::JobKind::kTune, shared.resolved(), resume, !header.empty() || !triton.empty()});
    std::vector<fs::path>& files = finished.found.files;
    const std::vector<results::TuningRow> choices = render::chosen_rows(finished.found);
    if (!choices.empty() && !csv.empty()) write_file(files.emplace_back(csv), results::to_csv(choices));
    if (!choices.empty() && !header.empty())
      write_file(files.emplace_back(header), render::tuning_header(finished.checked_choices));
    if (!choices.empty() && !triton.empty())
      write_file(files.emplace_back(triton), render::triton_configs(finished.checked_choices));
    return shared.conclude(finished);
  }
};

struct BenchCommand {
  JobOptions shared;

  void declare(Options& options) {
    shared.settings.configs = "tuned";
    shared.declare_job(options);
    shared.declare_timing(options);
    shared.declare_runs(options);
    options.text("--configs", "WHICH", shared.settings.configs,
                 "tuned, which is the default where none is stored; default; or one such as 'threads=128'");
  }

  Exit run() const { return shared.conclude(flows::run_job({flows::JobKind::kBench, shared.resolved()})); }
};

struct RunCommand {
  JobOptions shared;
  bool resume = false;

  void declare(Options& options) {
    shared.settings.level.reset();
    shared.declare_job(options);
    shared.declare_checking(options);
    shared.declare_timing(options);
    shared.declare_tuning(options);
    shared.declare_runs(options);
    declare_resume(options, resume);
  }

  Exit run() const { return run_or_list(shared, flows::JobKind::kRun, resume); }
};

[[maybe_unused]] const bool kJobRegistered[] = {
    register_command<CheckCommand>(
        "check", "Check kernels against their references",
        {"kernelgate check", "kernelgate check my_op", "kernelgate check ops.py",
         "kernelgate check my_op --plugin emu --device emu-gfx942",
         "kernelgate check --plugin cuda --level full --junit check.xml",
         "kernelgate check --plugin sim --device wave64 --filter 'rms_norm/dtype=bf16 rows=1 cols=9'"}),
    register_command<CostCommand>(
        "cost", "Count each kernel's work on the emulator, and estimate what limits it",
        {"kernelgate cost my_op --device emu-gfx942", "kernelgate cost --filter gemm --device emu-sm_90"}),
    register_command<TuneCommand>(
        "tune", "Choose each kernel's block configuration for each timed case",
        {"kernelgate tune --plugin cuda", "kernelgate tune --filter 'rope/*' --export-header tuned.hpp"}),
    register_command<BenchCommand>("bench", "Time the chosen configurations",
                                   {"kernelgate bench --plugin cuda --runs 10",
                                    "kernelgate bench --filter 'rms_norm/dtype=bf16 rows=512 cols=8192'"}),
    register_command<RunCommand>(
        "run", "Check, tune and time: the nightly job",
        {"kernelgate run", "kernelgate run my_op", "kernelgate run --plugin cuda --shard 2/4 --out results",
         "kernelgate run --resume"})};

}  // namespace
}  // namespace kg::cli
