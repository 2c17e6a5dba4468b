#include "job/emulator_replay.hpp"

#include <algorithm>
#include <ranges>

namespace kg::job {
namespace {

/// These keep a replay to seconds.
constexpr int kMostReplays = 10;
constexpr double kMostCost = 2e8;

/// The same plugin on the emulated device that stands for the GPU. There is none if it has no code for that.
Fleet emulated_fleet(const Job& job, const Target& target) {
  Selection selection = job.request.selection;
  selection.plugins = {target.choice.on_emulator()};
  selection.suites = job.fleet.suites;
  selection.devices = {
      emulated_name(arch_that_emulates(target.device.arch.substr(0, target.device.arch.find(':'))))};
  if (auto& python = selection.plugins[0].python) python->emulated_device = selection.devices[0];
  return discover(selection);
}

bool is_affordable(const Failure& failure, const std::vector<CaseResult>& cases) {
  return std::ranges::any_of(cases, [&](const CaseResult& result) {
    return result.item.kernel == failure.first.item.kernel && result.cost <= kMostCost &&
           std::ranges::count(failure.cases, result.item.name) > 0;
  });
}

}  // namespace

void replay_on_emulator(const Job& job, const Target& target, JobResults& found) {
  if (!target.device.gpu || found.failures.empty() || !fs::exists(emulator_library())) return;
  Fleet fleet = emulated_fleet(job, target);
  if (fleet.targets.empty()) return;
  Target& emulated = fleet.targets.front();
  for (Failure& failure : found.failures | std::views::take(kMostReplays)) {
    if (!is_affordable(failure, found.cases) || !emulated.open()) continue;
    const Item& item = failure.first.item;
    const CaseOutcome& outcome = failure.first.outcome;
    const CaseOutcome replayed = emulated.worker->check(
        {item.kernel->index, failure.smallest, static_cast<std::uint64_t>(job.request.seed),
         outcome.config.empty() ? "default" : outcome.config});
    if (replayed.check != CheckKind::kOfDevice) continue;
    found.add_to_detail(failure, fmt::format("replayed on {}: {}", emulated.device.name, replayed.reason()));
  }
}

}  // namespace kg::job
