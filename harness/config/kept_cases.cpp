#include "config/kept_cases.hpp"

#include <set>

#include "results/csv.hpp"
#include "support/text.hpp"
#include "table/table_reader.hpp"

namespace kg::config {
namespace {

table::TableReader open_kept_cases(const fs::path& file) {
  return {table::Source(file), {.required = {"op", "case"}}};
}

}  // namespace

std::vector<KeptCase> read_kept_cases(const fs::path& file) {
  table::TableReader table = open_kept_cases(file);
  const int op = table.column("op"), name = table.column("case");
  std::vector<KeptCase> cases;
  while (table.next()) {
    for (const int column : {op, name}) {
      if (trim(table.text(column)).empty()) throw table.error(column, "the cell is empty");
    }
    cases.push_back({std::string(trim(table.text(op))), std::string(trim(table.text(name))),
                     fmt::format("{}, line {}", table.name(), table.line())});
  }
  return cases;
}

void keep_cases(const fs::path& file, const std::vector<KeptCase>& cases) {
  // Shards may keep their cases at once. The file is replaced, so it cannot be its own lock.
  const fs::path folder = fs::absolute(file).parent_path();
  fs::create_directories(folder);
  const FileLock lock(folder);
  std::vector<std::vector<std::string>> rows = {{"op", "case"}};
  int op = 0, name = 1;
  std::set<std::pair<std::string, std::string>> known;
  if (fs::exists(file)) {
    table::TableReader table = open_kept_cases(file);
    op = table.column("op");
    name = table.column("case");
    while (table.next()) {
      std::vector<std::string>& cells = rows.emplace_back();
      for (int column = 0; column < std::ssize(table.headings()); ++column)
        cells.emplace_back(table.text(column));
      for (const std::string_view cell : table.cells_without_heading()) cells.emplace_back(cell);
      known.emplace(trim(table.text(op)), trim(table.text(name)));
    }
    rows.front() = table.headings();
  }
  const std::size_t rows_before = rows.size();
  for (const KeptCase& kept : cases) {
    if (!known.emplace(kept.op, kept.name).second) continue;
    std::vector<std::string>& cells = rows.emplace_back(rows.front().size());
    cells[op] = kept.op;
    cells[name] = kept.name;
  }
  if (rows.size() == rows_before && fs::exists(file)) return;
  std::string text;
  for (std::vector<std::string>& cells : rows) {
    for (std::string& cell : cells) cell = results::csv_cell(cell);
    text += join(cells, ",") + "\r\n";
  }
  write_file(file, text);
}

}  // namespace kg::config
