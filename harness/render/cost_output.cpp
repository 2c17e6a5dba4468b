#include "render/cost_output.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "cost/estimate.hpp"
#include "support/text.hpp"
#include "support/text_table.hpp"

namespace kg::render {
namespace {

std::string dearest_line(const cost::CaseCost& cost) {
  const auto cycles = [&](const cost::CountedLine& line) {
    return line.where.empty() ? 0 : std::ranges::max(cost::cycles_of(line.counts, cost.common.arch));
  };
  return cost.lines.empty() ? ""
                            : fs::path(std::ranges::max(cost.lines, {}, cycles).where).filename().string();
}

std::string ratio_text(double part, double whole) {
  return whole > 0 ? fmt::format("{:.2f}", part / whole) : "-";
}

}  // namespace

std::string cost_table(const std::vector<cost::CaseCost>& costs) {
  TextTable table({"device", "op", "case", ">est. cycles", "limit", ">roofline", ">occupancy",
                   ">moved/needed", ">conflicts/pass", "dearest line"});
  std::string left_out;
  for (const cost::CaseCost& cost : costs) {
    const results::Common& of = cost.common;
    const bool has_siblings = std::ranges::any_of(costs, [&](const cost::CaseCost& other) {
      return other.common.op == of.op && other.common.variant != of.variant;
    });
    const std::string op = has_siblings ? fmt::format("{} ({})", of.op, of.variant) : of.op;
    if (!cost.reason.empty()) {
      left_out += printable(fmt::format("  {}/{} on {}: {}", op, of.case_name, of.arch, cost.reason)) + '\n';
      continue;
    }
    const bool has_other_configs = std::ranges::any_of(costs, [&](const cost::CaseCost& other) {
      return other.common == of && other.config != cost.config;
    });
    table.add({of.arch, op, has_other_configs ? of.case_name + ", " + cost.config : of.case_name,
               fmt::format("{:.0f}", cost.estimate), cost.limit, fmt::format("{:.0f}%", cost.roofline_pct),
               fmt::format("{:.0f}%", cost.occupancy_pct),
               ratio_text(cost::moved_bytes(cost.counts, of.arch), cost.counts[KG_COUNT_NEEDED_BYTES]),
               ratio_text(cost.counts[KG_COUNT_BANK_CONFLICTS], cost.counts[KG_COUNT_SHARED_PASSES]),
               dearest_line(cost)});
  }
  return (table.empty() ? "" : table.text() + '\n') +
         (left_out.empty() ? "" : "Not counted:\n" + left_out + '\n');
}

Json cost_json(const cost::CaseCost& cost) {
  const results::Common& of = cost.common;
  Json row = {{"backend", of.backend}, {"device", of.device},   {"arch", of.arch},
              {"op", of.op},           {"variant", of.variant}, {"case", of.case_name},
              {"config", cost.config}, {"reason", cost.reason}};
  if (!cost.reason.empty()) return row;
  row.update({{"estimate_cycles", cost.estimate},
              {"limit", cost.limit},
              {"roofline_pct", cost.roofline_pct},
              {"occupancy_pct", cost.occupancy_pct},
              {"blocks", cost.blocks},
              {"blocks_run", cost.blocks_run}});
  for (std::size_t i = 0; i < cost.counts.size(); ++i) row[cost::kCountNames[i]] = cost.counts[i];
  return row;
}

}  // namespace kg::render
