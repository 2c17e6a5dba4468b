#include "check/count_case.hpp"

#include <cmath>
#include <map>

#include "check/check_case.hpp"
#include "check/sampled_call.hpp"

namespace kg::check {
namespace {

void add_counted_launch(void* host, const kg_launch_counts* given) noexcept {
  std::map<std::pair<std::string, std::string>, cost::Counts> by_line;
  for (const kg_instruction_counts& instruction : std::span(given->instructions, given->instruction_count)) {
    cost::Counts& sum = by_line[{instruction.where, instruction.called_at}];
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += static_cast<double>(instruction.counts[i]);
  }
  cost::CountedLaunch launch{given->kernel,
                             static_cast<std::int64_t>(given->blocks),
                             static_cast<std::int64_t>(given->blocks_run),
                             static_cast<std::int64_t>(given->resident_blocks),
                             given->block_waves,
                             given->wave_size};
  for (auto& [place, counts] : by_line) {
    for (double& count : counts)
      count = std::round(count * static_cast<double>(given->blocks) / static_cast<double>(given->blocks_run));
    if (counts != cost::Counts{}) launch.lines.push_back({place.first, place.second, counts});
  }
  static_cast<cost::CountedCall*>(host)->launches.push_back(std::move(launch));
}

}  // namespace

cost::CountedCall count_case(const Context& context, Arenas& arenas, const loader::Kernel& kernel,
                             const cases::Case& c, const std::string& config) {
  constexpr std::uint64_t kSeed = 1;
  cost::CountedCall call;
  try {
    const cases::Problem problem = cases::describe(c, &kernel);
    const TunableValues values =
        configs_to_check(context, kernel, problem, config.empty() ? "default" : config).front();
    call = {"", config_text(kernel, values), problem.work.bytes, problem.work.flops, problem.work.unit};
    context.announce(config, timeout_factor_for(context.device, problem));
    Subject subject{context, arenas, kernel, problem, kSeed};
    run_sampled_call(subject, values, [&] {
      context.device.extension<kg_counting_services>(KG_COUNTING_SERVICES)
          ->count_next_call(problem.cost() <= kCostOfWholeCount ? 1 : 0, add_counted_launch, &call);
    });
    if (call.launches.empty()) call.reason = "it launched no kernel";
  } catch (...) {
    const std::string reason = outcome_of_exception().reason();
    call = {reason.substr(0, reason.find('\n')), config};
  }
  arenas.trim();
  return call;
}

}  // namespace kg::check
