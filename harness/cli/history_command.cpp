#include <iostream>

#include "cli/verdict_options.hpp"
#include "cost/files.hpp"
#include "render/gate_output.hpp"

namespace kg::cli {
namespace {

struct HistoryCommand {
  std::string path;
  bool json = false;
  PolicyOptions rules;

  void declare(Options& options) {
    options.required("DIR", "PATH", path, "The results of many nights: a folder, or one CSV file");
    rules.declare(options);
    rules.declare_archs(options);
    options.flag("--json", json, "Print one JSON document");
  }

  Exit run() const {
    const gate::Policy policy = rules.policy(config::load_for(rules.config));
    results::ResultSet set;
    set.load(fs::path(path));
    gate::History history = gate::find_history(set, policy);
    const std::vector<cost::CaseCost> costs = cost::read_costs(path);
    history.cost_steps = gate::cost_steps(costs, policy);
    if (json) {
      render::write_json(std::cout, history);
    } else {
      std::cout << render::to_terminal(history);
    }
    if (!std::cout.flush()) throw bad_input("cannot write to standard output");
    return history.searched > 0 || (!costs.empty() && costs.front().common.run != costs.back().common.run)
               ? Exit::kPassed
               : Exit::kNoVerdict;
  }
};

[[maybe_unused]] const bool kHistoryRegistered = register_command<HistoryCommand>(
    "history", "Find where each case's time changed, and slow drift",
    {"kernelgate history nights", "kernelgate history nights --filter 'gemm/*' --floor 5 --json"});

}  // namespace
}  // namespace kg::cli
