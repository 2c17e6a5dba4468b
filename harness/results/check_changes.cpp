#include "results/check_changes.hpp"

#include <algorithm>
#include <set>

#include "results/catalog.hpp"
#include "support/hash.hpp"

namespace kg::results {
namespace {

/// The named columns. One that the table lacks is empty.
std::vector<const table::Column*> columns_named(const table::ColumnTable& table,
                                                const std::vector<std::string>& names) {
  static const table::Column kAbsent;
  std::vector<const table::Column*> columns;
  for (const int place : table::places_in_header(table.header, names))
    columns.push_back(place < 0 ? &kAbsent : &table.columns[place]);
  return columns;
}

/// Calls `use` with the number and the joined cells of each row in which they differ from the row above.
template <class Use>
void for_each_change(const std::vector<const table::Column*>& columns, std::int64_t rows, const Use& use) {
  std::vector<table::Column::Cursor> cursors;
  cursors.reserve(columns.size());
  for (const table::Column* column : columns) cursors.emplace_back(*column);
  std::string joined;
  for (std::int64_t row = 0; row < rows; ++row) {
    bool changed = row == 0;
    for (table::Column::Cursor& cursor : cursors) changed = cursor.next() || changed;
    if (!changed) continue;
    joined.clear();
    for (const table::Column::Cursor& cursor : cursors) joined.append(cursor.cell()).push_back(',');
    use(row, joined);
  }
}

/// What a row is about, and how it ended.
std::vector<const table::Column*> outcome_columns(const table::ColumnTable& table) {
  return columns_named(table, {"backend", "device", "arch", "op", "variant", "case", "level", "status",
                               "fallback", "check", "cause", "caveats", "searched"});
}

/// Flags the rows of `table` whose outcome no row of `other` has.
std::vector<bool> rows_only_in(const table::ColumnTable& table, const table::ColumnTable& other) {
  std::vector<bool> flags(table.rows);
  const std::vector<const table::Column*> ours = outcome_columns(table);
  const std::vector<const table::Column*> theirs = outcome_columns(other);
  if (std::ranges::equal(ours, theirs,
                         [](const table::Column* a, const table::Column* b) { return *a == *b; }))
    return flags;
  NameTable outcomes;
  for_each_change(theirs, other.rows, [&](std::int64_t, std::string_view cells) { outcomes.add({cells}); });
  const std::size_t known = outcomes.size();
  for_each_change(ours, table.rows, [&](std::int64_t row, std::string_view cells) {
    flags[row] = outcomes.add({cells}) >= known;
  });
  return flags;
}

}  // namespace

std::string chain_of(const table::ColumnTable& checks) {
  std::set<std::string> parts;
  for_each_change(columns_named(checks, {"level", "backend", "device", "arch", "shard"}), checks.rows,
                  [&](std::int64_t, const std::string& cells) {
                    // A job leaves these only on the nights when it cannot time a case.
                    if (!cells.starts_with("timed,") && !cells.starts_with("tuned,")) parts.insert(cells);
                  });
  std::string all;
  for (const std::string& part : parts) all += part + '\n';
  return hash_text(all);
}

CheckChanges changes_between(const table::ColumnTable& earlier, const table::ColumnTable& later) {
  CheckChanges changes{rows_only_in(later, earlier), rows_only_in(earlier, later)};
  std::set<std::string> runs;
  const auto run_columns = columns_named(
      later, {"run", "backend", "device", "arch", "device_id", "shard", "level", "seed", "plugin_hash"});
  for_each_change(run_columns, later.rows, [&](std::int64_t row, const std::string& cells) {
    if (runs.insert(cells).second) changes.begin[row] = true;
  });
  return changes;
}

}  // namespace kg::results
