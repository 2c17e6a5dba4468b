#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/csv.hpp"
#include "support/files.hpp"

/// Result files on disk. `Row` is CheckRow, TimingRow or TuningRow.
namespace kg::results {

template <class Row>
inline constexpr std::string_view kFilePrefix = "bench";
template <>
inline constexpr std::string_view kFilePrefix<CheckRow> = "check";
template <>
inline constexpr std::string_view kFilePrefix<TuningRow> = "tuning";

/// Writes the rows to one new file for each arch among them, <out>/<arch>/check-*.csv, bench-*.csv or
/// tuning-*.csv, and returns the paths. A file takes its name only when it is complete and on the disk, and
/// never replaces another. On failure it throws, and leaves nothing of the file that failed.
template <class Row>
std::vector<fs::path> publish(const fs::path& out, const std::vector<Row>& rows);

/// Gives `path` these bytes with the same care. False, with nothing changed, if the name is taken.
bool publish_bytes(const fs::path& path, std::string_view bytes);

/// The arch as one safe part of a path: "gfx942:xnack-" becomes "gfx942_xnack-".
std::string arch_folder(std::string_view arch);

/// The .csv files at any depth under a folder whose names start with `prefix`, in the order of their paths,
/// with numbers compared by value. Hidden files and folders are left out.
std::vector<fs::path> find_files(const fs::path& folder, std::string_view prefix);

struct ResultFiles {
  std::vector<fs::path> read;
  std::vector<fs::path> passed_over;
};

/// The files that `path` stands for: itself, or those under a folder whose names start with one of
/// `prefixes`. CSV files not named bench*, check* or tuning* are read only if the folder has no others.
ResultFiles result_files(const fs::path& path, const std::vector<std::string_view>& prefixes);

/// Calls `use` with each row of its kind in one file or under a folder. Our own files in one folder come
/// oldest first. It is an error if the path does not exist; a folder with no such file gives no rows.
template <class Row>
void for_each_row(const fs::path& path, const std::function<void(const Row&)>& use) {
  for (const fs::path& file : result_files(path, {kFilePrefix<Row>}).read) parse_rows<Row>(Source(file), use);
}

template <class Row>
std::vector<Row> read_rows(const fs::path& path) {
  std::vector<Row> rows;
  for_each_row<Row>(path, [&](const Row& row) { rows.push_back(row); });
  return rows;
}

}  // namespace kg::results
