#include "cli/build_options.hpp"
#include "cli/verdict_options.hpp"
#include "flows/pr/test_review.hpp"

namespace kg::cli {
namespace {

struct Pr {
  std::string ref;
  std::string project = ".";
  Level level = Level::kQuick;
  std::int64_t seed = 1;
  bool approved = false;
  bool uses_pytest = false, checks_all = false;
  std::vector<std::string> pytest_words;
  compile::BuildRequest request;
  ExperimentOptions timing;
  PolicyOptions rules;
  VerdictOutput output;

  void declare(Options& options) {
    options.required("REF", "REVISION", ref, "The git revision to compare with, such as origin/main");
    options.text("SOURCE", "PATH", project, "The project's folder, or one source file");
    options.backends(request.backends, "Build for this backend: {}");
    declare_build_options(options, request);
    options.level("--level", level, {kCheckLevels.begin(), kCheckLevels.end()},
                  "How thoroughly both sides are checked");
    options.integer("--seed", seed, 0, INT64_MAX, "Of the data, and of the simulated or emulated schedule");
    options.flag(
        "--approved", approved,
        "A maintainer accepts new waivers, looser bounds and rejected lines, or a base that does not build");
    options.flag("--pytest", uses_pytest, "Judge the project by its own tests, on the emulator");
    timing.declare(options);
    rules.declare(options);
    rules.declare_accepted(options);
    output.declare(options);
    options.text("--sarif", "FILE", output.sarif, "Also write annotations for the lines, as SARIF");
    options.flag("--all", checks_all, "Also check and time the kernels that are as in the base");
    options.command_line(pytest_words, "With --pytest, its arguments");
  }

  Exit run() const {
    rules.policy({});  // A bad option is reported before anything is built.
    if (!uses_pytest && !pytest_words.empty())
      throw bad_input("the words after -- are for pytest, so add --pytest");
    const ScratchFolder scratch;
    flows::ReviewRequest review{ref,
                                project,
                                request,
                                rules.config,
                                timing.request(),
                                timing.experiment(scratch.path()),
                                [&](const config::Config& config) { return rules.policy(config); },
                                approved,
                                checks_all};
    review.job.level = level;
    review.job.seed = seed;
    review.request.devices = review.job.selection.devices;
    if (uses_pytest)
      return output.write_outcome_of([&] { return flows::run_test_review(review, pytest_words); });
    return output.write_outcome_of(
        [&] { return timing.noting_runs(flows::run_review(review), review.experiment); });
  }
};

[[maybe_unused]] const bool kPrRegistered = register_command<Pr>(
    "pr", "Build a project at a git revision and as it stands; fail on what is new",
    {"kernelgate pr origin/main", "kernelgate pr main kernels --arch gfx942 --markdown comment.md",
     "kernelgate pr main --pytest --arch gfx942 -- tests/test_norm.py"});

}  // namespace
}  // namespace kg::cli
