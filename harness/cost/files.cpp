#include "cost/files.hpp"

#include <algorithm>
#include <map>

#include "results/provenance.hpp"
#include "results/store.hpp"
#include "support/text.hpp"
#include "table/table_reader.hpp"

namespace kg::cost {
namespace {

/// The columns of a row, for writing or for reading.
struct CostColumns {
  std::vector<std::pair<const char*, std::string*>> texts;
  std::vector<std::pair<const char*, double*>> numbers;

  CostColumns with(Counts& counts) && {
    for (std::size_t i = 0; i < counts.size(); ++i) numbers.emplace_back(kCountNames[i], &counts[i]);
    return std::move(*this);
  }
  std::string header() const {
    std::string line = "format";
    for (const auto& [name, text] : texts) line += fmt::format(",{}", name);
    for (const auto& [name, number] : numbers) line += fmt::format(",{}", name);
    return line + "\r\n";
  }
  std::string line(bool has_numbers) const {
    std::string line = std::to_string(results::kFormat);
    for (const auto& [name, text] : texts) line += ',' + results::csv_cell(*text);
    for (const auto& [name, number] : numbers) line += has_numbers ? fmt::format(",{}", *number) : ",";
    return line + "\r\n";
  }
  void read(table::TableReader& table) const {
    const int format = table.column("format");
    if (table.integer(format).value_or(1) > results::kFormat)
      throw table.error(
          format, fmt::format("this kernelgate reads format {}; use a later release", results::kFormat));
    for (const auto& [name, text] : texts) *text = table.text(table.column(name));
    for (const auto& [name, number] : numbers) {
      const int column = table.column(name);
      *number = table.number(column).value_or(0);
      if (*number < 0) throw table.error(column, table.quoted(column) + " is negative");
    }
  }
};

CostColumns columns_of(CaseCost& row) {
  results::Common& of = row.common;
  return CostColumns{{{"run", &of.run},
                      {"date", &of.date},
                      {"commit", &of.commit},
                      {"backend", &of.backend},
                      {"device", &of.device},
                      {"arch", &of.arch},
                      {"op", &of.op},
                      {"variant", &of.variant},
                      {"case", &of.case_name},
                      {"config", &row.config},
                      {"reason", &row.reason},
                      {"limit", &row.limit}},
                     {{"estimate_cycles", &row.estimate},
                      {"roofline_pct", &row.roofline_pct},
                      {"occupancy_pct", &row.occupancy_pct},
                      {"blocks", &row.blocks},
                      {"blocks_run", &row.blocks_run}}}
      .with(row.counts);
}

CostColumns columns_of(CaseCost& of, CountedLine& line) {
  return CostColumns{{{"arch", &of.common.arch},
                      {"op", &of.common.op},
                      {"variant", &of.common.variant},
                      {"case", &of.common.case_name},
                      {"config", &of.config},
                      {"kernel", &line.kernel},
                      {"where", &line.where},
                      {"called_at", &line.called_at},
                      {"digest", &line.digest}}}
      .with(line.counts);
}

fs::path lines_file(const fs::path& costs) {
  return costs.parent_path() /
         std::string(results::kLinesPrefix).append(costs.filename().string(), results::kCostPrefix.size());
}

void read_cost_file(const fs::path& file, std::vector<CaseCost>& costs) {
  table::TableReader table(table::Source(file),
                           {.required = {"run", "arch", "op", "case", "estimate_cycles"}});
  while (table.next()) {
    CaseCost& row = costs.emplace_back(CaseCost{.file = file});
    columns_of(row).read(table);
    if (row.reason.empty() && !(row.estimate > 0))
      throw table.error(table.column("estimate_cycles"), "a row needs an estimate above 0, or else a reason");
  }
}

}  // namespace

std::vector<fs::path> publish_costs(const fs::path& out, const std::vector<CaseCost>& costs) {
  std::map<std::string, std::pair<std::string, std::string>> texts;
  for (CaseCost row : costs) {
    auto& [cases, lines] = texts[results::arch_folder(row.common.arch)];
    if (CountedLine none; cases.empty()) {
      cases = columns_of(row).header();
      lines = columns_of(row, none).header();
    }
    cases += columns_of(row).line(row.reason.empty());
    for (CountedLine& line : row.lines) lines += columns_of(row, line).line(true);
  }
  std::vector<fs::path> files;
  for (const auto& [folder, text] : texts) {
    fs::path file;
    do {
      file = out / folder / fmt::format("{}{}.csv", results::kCostPrefix, results::new_run_label());
    } while (!results::publish_bytes(lines_file(file), text.second) ||
             !results::publish_bytes(file, text.first));
    files.insert(files.end(), {file, lines_file(file)});
  }
  return files;
}

std::vector<CaseCost> read_costs(const fs::path& path) {
  std::vector<CaseCost> costs;
  std::error_code ignored;
  for (const fs::path& file :
       fs::is_directory(path, ignored) ? results::find_files(path, "cost") : std::vector{path}) {
    if (results::is_named_as_extra(file, results::kCostPrefix)) read_cost_file(file, costs);
  }
  std::ranges::stable_sort(costs, {},
                           [](const CaseCost& row) -> const std::string& { return row.common.run; });
  return costs;
}

std::vector<CountedLine> lines_of(const CaseCost& cost) {
  std::vector<CountedLine> lines;
  if (std::error_code ignored; !fs::exists(lines_file(cost.file), ignored)) return lines;
  table::TableReader table(table::Source(lines_file(cost.file)), {.required = {"op", "case", "where"}});
  const int op = table.column("op");
  while (table.next()) {
    if (table.text(op) != cost.common.op) continue;
    CaseCost of;
    CountedLine line;
    columns_of(of, line).read(table);
    if (of.common.variant == cost.common.variant && of.common.case_name == cost.common.case_name &&
        of.config == cost.config)
      lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace kg::cost
