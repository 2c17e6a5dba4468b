#include "gate/policy.hpp"

#include <algorithm>

#include "results/rows.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "table/spelling.hpp"

namespace kg::gate {

bool names_case(std::string_view pattern, const results::Series& series) {
  return glob_match(pattern, series.op) ||
         glob_match(pattern, fmt::format("{}/{}", series.op, series.case_name));
}

bool arch_matches(std::string_view pattern, std::string_view arch) {
  return glob_match(pattern, arch) || glob_match(pattern, arch.substr(0, arch.find(':')));
}

Policy configured_policy(const config::Config& config) {
  Policy policy{.required_archs = config.gate.required_archs, .max_age_hours = 24 * config.gate.max_age_days};
  policy.exemptions = config.exemptions;
  policy.head_level = config.gate.head_level;
  policy.schedules = config.gate.schedules;
  policy.cost_floor = config.gate.cost_pct / 100;
  policy.cost_archs = config.gate.cost_archs;
  if (config.gate.floor_pct) policy.floor = *config.gate.floor_pct / 100;
  policy.card_spread = config.gate.card_spread_pct / 100;
  for (const config::FloorSetting& floor : config.gate.floors)
    policy.floors.push_back({floor.match, floor.floor_pct / 100});
  if (!config.gate.accepted.empty()) policy.accepted = read_accepted(table::Source(config.gate.accepted));
  return policy;
}

double Policy::floor_of(const results::Series& series) const {
  const auto found = std::find_if(floors.begin(), floors.end(),
                                  [&](const Floor& f) { return names_case(f.pattern, series); });
  return found != floors.end() ? found->fraction : floor;
}

bool Policy::selects_arch(std::string_view arch) const {
  return archs.empty() ||
         std::any_of(archs.begin(), archs.end(), [&](const std::string& a) { return arch_matches(a, arch); });
}

bool Policy::selects(const results::Series& series) const {
  const auto matches = [&](const std::string& filter) {
    if (series.case_name != results::kCompileCase) return names_case(filter, series);
    // Whether a kernel compiles bears on all its cases. A source with no binding has no op to be selected by.
    return series.variant.empty() || glob_match(filter.substr(0, filter.find('/')), series.op);
  };
  return selects_arch(series.arch) &&
         (filters.empty() || std::any_of(filters.begin(), filters.end(), matches));
}

void Policy::set_floor(const std::string& text) {
  constexpr double kMostPercent = 1000;
  const std::size_t sign = text.rfind('=');
  std::string_view number = std::string_view(text).substr(sign == std::string::npos ? 0 : sign + 1);
  if (number.ends_with('%')) number.remove_suffix(1);
  const double percent = table::parse_number(number, '.').value_or(-1);
  if (percent < 0 || percent > kMostPercent || sign == 0) {
    throw bad_input("--floor takes a percentage from 0 to {}, as in 2 or 'gemm/*=5', not '{}'", kMostPercent,
                    printable(text));
  }
  if (sign == std::string::npos) {
    floor = percent / 100;
  } else {
    floors.insert(floors.begin(), {text.substr(0, sign), percent / 100});
  }
}

}  // namespace kg::gate
