#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/rows.hpp"
#include "support/files.hpp"

/// Result files on disk. `Row` is CheckRow, TimingRow or TuningRow.
namespace kg::results {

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

/// The rows of one file, or of every file of their kind under a folder. Our own files in one folder come
/// oldest first. It is an error if the path does not exist; a folder with no such file gives no rows.
template <class Row>
std::vector<Row> read_rows(const fs::path& path);

}  // namespace kg::results
