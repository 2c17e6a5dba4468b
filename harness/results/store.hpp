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

/// The files in which `accept` and `retire` record what was decided.
inline constexpr std::string_view kDecisionPrefix = "decision";

/// With a run label, these name the two files of the emulator's counts, and that of `port`.
inline constexpr std::string_view kCostPrefix = "cost-", kLinesPrefix = "lines-", kPortPrefix = "port-";

/// With a run label, this names a folder of the runs of `ab` or `pr`. They are of two builds under one
/// commit, so they must never count among the nights of the folder above.
inline constexpr std::string_view kExperimentPrefix = "ab-";

/// Writes the rows to one new file for each arch among them, <out>/<arch>/check-*.csv, bench-*.csv or
/// tuning-*.csv, and returns the paths. A file takes its name only when it is complete and on the disk, and
/// never replaces another. On failure it throws, and leaves nothing of the file that failed.
template <class Row>
std::vector<fs::path> publish(const fs::path& out, const std::vector<Row>& rows);

/// Gives `path` these bytes with the same care. False, with nothing changed, if the name is taken.
bool publish_bytes(const fs::path& path, std::string_view bytes);

/// The arch as one safe part of a path: "gfx942:xnack-" becomes "gfx942_xnack-".
std::string arch_folder(std::string_view arch);

/// The .csv files, and their archives, at any depth under a folder whose names start with `prefix`, in the
/// order of their paths, with numbers compared by value. Hidden files and folders are left out, and so are
/// experiments.
std::vector<fs::path> find_files(const fs::path& folder, std::string_view prefix);

/// Whether the name starts with "bench" or "check".
bool is_named_as_results(const fs::path& file);

/// Whether its name is one of those three prefixes and a run label.
bool is_named_as_extra(const fs::path& file, std::string_view prefix);

/// Whether the name is one that publish() gives, so that the file is the work of one job.
bool is_named_by_a_job(const fs::path& file);

/// Whether the file exists, and an archive beside it holds the same bytes.
bool is_copy_of_archive(const fs::path& file);

/// Keeps the readers of a folder from seeing it halfway through a compaction. It writes nothing, and does
/// nothing where the file system cannot lock a folder.
class FolderLock {
 public:
  enum class Use { kRead, kReplaceFiles };
  FolderLock(const fs::path& folder, Use use);

 private:
  Descriptor folder_;
};

struct ResultFiles {
  std::vector<fs::path> read;
  std::vector<fs::path> passed_over;
};

/// The files that `path` stands for: itself, or those under a folder whose names start with one of
/// `prefixes`. CSV files not named bench*, check*, tuning* or decision* are read only if the folder has no
/// others.
ResultFiles result_files(const fs::path& path, const std::vector<std::string_view>& prefixes);

/// The rows of this kind in one file, or in the files that are named for it under a folder, which may hold
/// any other CSV files too. Our own files in one folder come oldest first. It is an error if the path does
/// not exist.
template <class Row>
std::vector<Row> read_rows(const fs::path& path) {
  std::vector<Row> rows;
  std::error_code ignored;
  for (const fs::path& file :
       fs::is_directory(path, ignored) ? find_files(path, kFilePrefix<Row>) : std::vector{path}) {
    parse_rows<Row>(table::Source(file), [&](const Row& row) { rows.push_back(row); });
  }
  return rows;
}

}  // namespace kg::results
