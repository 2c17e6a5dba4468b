#include "gate/accepted.hpp"

#include "gate/policy.hpp"
#include "results/spelling.hpp"
#include "results/table_reader.hpp"
#include "support/text.hpp"

namespace kg::gate {

bool Accepted::matches(const results::Series& series) const {
  const auto fits = [](const std::string& pattern, std::string_view text) {
    return pattern.empty() || glob_match(pattern, text);
  };
  return fits(op, series.op) && fits(case_name, series.case_name) && fits(variant, series.variant) &&
         fits(backend, series.backend) && fits(device, series.device) && fits(timer, series.timer) &&
         (arch.empty() || arch_matches(arch, series.arch));
}

std::vector<Accepted> read_accepted(const results::Source& source) {
  std::vector<std::string> optional = {"case", "variant", "backend", "device", "arch", "timer", "slower_pct"};
  results::TableReader table(source, {.required = {"op", "reason"}, .known = optional});
  // A misspelt heading would silently widen what each row accepts.
  for (const std::string& heading : table.headings()) {
    const std::string name = results::plain_name(heading);
    for (const std::string& known : optional) {
      const std::string stem = known == "timer" ? known : known.substr(0, 4);
      if (!name.starts_with(stem) || table.has(table.column(known))) continue;
      throw bad_input("{}, line {}: there is no column '{}'; did you mean '{}'?", table.name(),
                      table.header_line(), printable(heading), known);
    }
  }
  std::vector<Accepted> rows;
  while (table.next()) {
    const auto cell = [&](std::string_view name) { return std::string(table.text(table.column(name))); };
    const int limit = table.column("slower_pct");
    const std::optional<double> percent = table.number(limit);
    if (percent && *percent <= 0)
      throw table.error(limit, table.quoted(limit) + " is not a positive percentage");
    if (cell("op").empty()) throw table.error(table.column("op"), "the op is empty; write * for every op");
    if (cell("reason").empty())
      throw table.error(table.column("reason"), "an accepted change needs a reason");
    rows.push_back({cell("op"), cell("case"), cell("variant"), cell("backend"), cell("device"), cell("arch"),
                    cell("timer"), percent ? std::optional(*percent / 100) : std::nullopt, cell("reason"),
                    fmt::format("{}, line {}", table.name(), table.line())});
  }
  return rows;
}

}  // namespace kg::gate
