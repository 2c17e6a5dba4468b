#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "results/catalog.hpp"
#include "results/rows.hpp"
#include "results/store.hpp"
#include "table/records.hpp"
#include "table/spelling.hpp"

namespace kg::results {

/// Where a row was read.
struct Origin {
  Id file = 0;  ///< A text of the catalog.
  std::uint32_t line = 0;
};

/// One fresh process on one target. Runs are numbered in the order in which they were read. A process whose
/// rows differ in their card, build, level or seed is one run for each.
struct Run {
  Id label = 0;  ///< This, the date and the commit are texts of the catalog.
  Id date = 0;
  Id commit = 0;
  Id target = 0;
  table::Shard shard;
  Origin origin;
  Id card = 0;  ///< The texts of `device_id`, `plugin_hash`, `level` and `seed`.
  Id build = 0;
  Level level = Level::kUnstated;
  Id seed = 0;
  Id table = 0;  ///< Numbers the files, and the parts of joined files.
  std::uint32_t rows =
      0;  ///< With the checks that were not kept. Of an archive that was not unpacked, all its rows.
  bool is_timed = false;  ///< Its rows are timings.
};

/// How hard a timed case works the device's arithmetic units, by its rate and the device's peak rate.
enum class WorkKind : std::uint8_t { kUnknown, kLight, kArithmetic };

struct TimedRun {
  Id series = 0;
  Id run = 0;
  Id setup = 0;
  bool fallback = false;
  WorkKind workload = WorkKind::kUnknown;
  double time_us = 0;
  Origin origin;
};

struct Check {
  Id series = 0;
  Id run = 0;
  Id detail = 0;
  bool fallback = false;
  Status status = Status::kSkipped;
  Id file = 0;  ///< A text of the catalog.
  SkipCause cause = SkipCause::kNone;
  bool searched = false;
};

/// What the gate and the history need of any number of result files, in 32 bytes a row.
class ResultSet {
 public:
  explicit ResultSet(std::shared_ptr<Catalog> catalog = std::make_shared<Catalog>())
      : catalog_(std::move(catalog)) {}

  /// Replaces the contents with a file's or a folder's. A row that is there twice counts once; two times
  /// for one series in one run are an error. Of checks that end the same way night after night, only the
  /// first and the last are sure to be kept.
  void load(const fs::path& path);
  void load(const ResultFiles& files);
  void load(const table::Source& source);

  /// The same runs, with only the rows that the two functions keep.
  ResultSet subset(const std::function<bool(const TimedRun&)>& keep_timing,
                   const std::function<bool(const Check&)>& keep_check) const;

  /// Lets `edit` change each timing, even its series.
  void edit_timings(const std::function<void(TimedRun&)>& edit);

  const std::shared_ptr<Catalog>& catalog() const { return catalog_; }
  const std::vector<Run>& runs() const { return runs_; }
  /// Both are sorted by series, then by run.
  const std::vector<TimedRun>& timings() const { return timings_; }
  const std::vector<Check>& checks() const { return checks_; }
  std::span<const TimedRun> timings(Id series) const;
  std::span<const Check> checks(Id series) const;
  /// What a reader should be told, such as which files were passed over.
  const std::vector<std::string>& notes() const { return notes_; }
  void add_note(std::string note) { notes_.push_back(std::move(note)); }

  /// "FILE, line 3".
  std::string where(const Origin& origin) const;

 private:
  class Loader;

  std::shared_ptr<Catalog> catalog_;
  std::vector<Run> runs_;
  std::vector<TimedRun> timings_;
  std::vector<Check> checks_;
  std::vector<std::string> notes_;
};

}  // namespace kg::results
