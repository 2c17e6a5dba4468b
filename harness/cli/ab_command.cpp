#include "cli/verdict_options.hpp"
#include "flows/source_build.hpp"
#include "support/python.hpp"

namespace kg::cli {
namespace {

std::vector<job::PluginChoice> plugins_of_side(const std::string& word, const config::Config& config) {
  if (!is_python_file(word)) return job::choose_plugins({word});
  auto choices = flows::python_choices(word, config, {.sources = {word}, .only_to_time = true});
  if (choices.empty()) throw no_verdict("{}: there is no GPU here to time it on", word);
  return choices;
}

struct Ab {
  std::string base, head;
  std::vector<std::string> suites;
  ExperimentOptions timing;
  PolicyOptions rules;
  VerdictOutput output;

  void declare(Options& options) {
    options.required("BASE", "PLUGIN", base,
                     "The build to compare with: a plugin's path or name, or a Python file");
    options.required("HEAD", "PLUGIN", head, "The build to judge");
    options.repeated("--suite", "PATH", suites, "A suite of your own, for both sides");
    timing.declare(options);
    rules.declare(options);
    rules.declare_accepted(options);
    output.declare(options);
  }

  Exit run() const {
    job::JobRequest request = timing.request();
    request.selection.config = config::load_for(rules.config);
    request.selection.suites = suites;
    const gate::Policy policy = rules.policy(request.selection.config);
    const ScratchFolder scratch;
    flows::Experiment experiment = timing.experiment(scratch.path());
    request.selection.plugins = plugins_of_side(base, request.selection.config);
    experiment.base = flows::bench_once(request);
    request.selection.plugins = plugins_of_side(head, request.selection.config);
    experiment.head = flows::bench_once(request);
    return output.write_outcome_of(
        [&] { return timing.noting_runs(flows::run_ab(experiment, policy), experiment); });
  }
};

[[maybe_unused]] const bool kAbRegistered = register_command<Ab>(
    "ab", "Time two builds of a plugin in turn on one device, then gate",
    {"kernelgate ab main/libcudakernels.so build/lib/libcudakernels.so",
     "kernelgate ab old.so new.so --filter 'rms_norm/*' --tuning results --markdown comment.md"});

}  // namespace
}  // namespace kg::cli
