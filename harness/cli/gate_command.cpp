#include "cli/verdict_options.hpp"
#include "cost/files.hpp"
#include "gate/compare.hpp"
#include "gate/latest.hpp"
#include "results/common_timer.hpp"
#include "results/newest_build.hpp"

namespace kg::cli {
namespace {

struct GateCommand {
  std::string base, head;
  bool latest = false;
  PolicyOptions rules;
  VerdictOutput output;

  void declare(Options& options) {
    options.required("BASE", "PATH", base, "The results to compare with: a CSV file, or a folder of them");
    options.text("HEAD", "PATH", head, "The results to judge");
    options.flag("--latest", latest,
                 "With no HEAD: hold the newest night in BASE to the levels that earlier nights set");
    rules.declare(options);
    rules.declare_archs(options);
    rules.declare_accepted(options);
    rules.declare_head_level(options);
    output.declare(options);
  }

  Exit run() const {
    if (latest != head.empty())
      throw bad_input("give either BASE and HEAD, or one folder of nights and --latest");
    gate::Policy policy = rules.policy(config::load_for(rules.config));
    results::ResultSet before;
    before.load(fs::path(base));
    if (latest)
      return output.write(
          gate::gate_latest(before, policy, results::read_decisions(base), cost::read_costs(base)));
    results::ResultSet after(before.catalog());
    after.load(fs::path(head));
    // Whoever names one file of timings asks about timings. A folder that lacks its checks has lost them.
    if (policy.head_level == Level::kUnstated && fs::is_regular_file(head) && after.checks().empty()) {
      policy.head_level = Level::kNone;
    }
    before = results::newest_builds(std::move(before), policy.now);
    after = results::without_targets_left_behind(results::newest_builds(std::move(after), policy.now));
    // Last, when each side holds only the runs that will be compared.
    results::use_common_timer(before, after, results::BaseAndHead::kSeparate);
    return output.write(gate::compare(
        before, after, policy, gate::compare_costs(cost::read_costs(base), cost::read_costs(head), policy)));
  }
};

[[maybe_unused]] const bool kGateRegistered = register_command<GateCommand>(
    "gate", "Compare two sets of results; fail on slowdowns and lost coverage",
    {"kernelgate gate main-results pr-results --markdown comment.md",
     "kernelgate gate base.csv head.csv --floor 2 --floor 'gemm/*=5'", "kernelgate gate nights --latest"});

}  // namespace
}  // namespace kg::cli
