#include "cli/command.hpp"
#include "render/selftest_output.hpp"

namespace kg::cli {
namespace {

struct SelftestCommand {
  flows::SelftestRequest settings;
  bool json = false;

  void declare(Options& options) {
    options.backends(settings.backends, "{}; by default every usable one");
    options.repeated("--device", "DEVICE", settings.devices,
                     "An index, an id, or a pattern on the arch or the model");
    options.repeated("--filter", "GLOB", settings.filters,
                     "A pattern on the bug's name, or the number of a kind");
    options.integer("--seed", settings.seed, 0, INT64_MAX,
                    "Of the data, and of the simulated or emulated schedule");
    options.flag("--json", json, "Print one JSON document");
  }

  Exit run() const {
    const flows::SelftestResults findings = flows::run_selftest(settings);
    fmt::print(json ? stderr : stdout, "{}", render::summary_text(findings));
    if (json) fmt::print("{}", render::summary_json(findings));
    return findings.exit_code();
  }
};

[[maybe_unused]] const bool kSelftestRegistered = register_command<SelftestCommand>(
    "selftest", "Run kernels with planted bugs, and say which check caught each",
    {"kernelgate selftest", "kernelgate selftest --plugin sim --filter 'sum-for-*' --json"});

}  // namespace
}  // namespace kg::cli
