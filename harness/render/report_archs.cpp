#include "render/report_archs.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "flows/port/state_files.hpp"
#include "render/cost_output.hpp"
#include "support/emulation.hpp"

namespace kg::render {

Json describe_costs(const std::vector<cost::CaseCost>& all, const gate::Policy& policy) {
  Json list = Json::array();
  for (const cost::CaseCost& cost : gate::latest_costs(all, policy)) {
    if (cost.reason.empty()) list.push_back(cost_json(cost));
  }
  return list;
}

Json describe_kernel_states(const fs::path& results, const gate::Policy& policy) {
  Json list = Json::array();
  for (const flows::KernelStateRow& row : flows::read_latest_states(results)) {
    const auto names_it = [&](const std::string& pattern) {
      return gate::arch_matches(plain_arch(pattern), row.arch);
    };
    if (!policy.archs.empty() && std::ranges::none_of(policy.archs, names_it)) continue;
    list.push_back({{"arch", row.arch},
                    {"kernel", row.kernel},
                    {"file", row.file},
                    {"line", row.line},
                    {"state", row.state},
                    {"reason", row.reason},
                    {"flags", row.flags}});
  }
  return list;
}

}  // namespace kg::render
