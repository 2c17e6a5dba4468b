#include "cli/job_options.hpp"
#include "render/mutate_output.hpp"
#include "results/provenance.hpp"

namespace kg::cli {
namespace {

struct MutateCommand {
  JobOptions shared;
  flows::MutateRequest settings;
  double least_pct = 0;

  void declare(Options& options) {
    // A mutant may loop for ever in its launcher, and the simulator's cases get ten times as long.
    shared.settings.selection.timeout = 3;
    shared.declare_job(options);
    shared.declare_cases(options);
    options.repeated("--file", "GLOB", settings.files, "Change only the files that match");
    options.integer("--count", settings.count, 1, 1'000'000, "How many mutants to draw, by the seed");
    options.number("--fail-under", "PERCENT", least_pct, 0, 100,
                   "Exit with 1 if less than this share is caught");
  }

  Exit run() {
    shared.prefer_simulator();
    fs::path out;
    settings.build = [&](const translate::EditedFile& mutant) {
      job::JobRequest request = shared.resolved(mutant);
      if (mutant.original.empty()) out = request.out;
      return request;
    };
    const flows::MutateResults results = flows::run_mutants(settings);
    const Exit code = results.percent_caught() < least_pct ? Exit::kFailed : Exit::kPassed;
    fmt::print(shared.json ? stderr : stdout, "{}", render::summary_text(results));
    if (shared.json) fmt::print("{}", render::summary_json(results, code));
    write_file(out / fmt::format("mutants-{}.json", results::new_run_label()),
               render::summary_json(results, code));
    return code;
  }
};

[[maybe_unused]] const bool kMutateRegistered = register_command<MutateCommand>(
    "mutate", "Make small changes to your kernels, and list those that no check catches",
    {"kernelgate mutate my_op", "kernelgate mutate ops.py --device emu-gfx942 --count 20",
     "kernelgate mutate my_op --file 'norm.cu' --fail-under 80"});

}  // namespace
}  // namespace kg::cli
