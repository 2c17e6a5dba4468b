#include "results/result_set.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "results/abridging.hpp"
#include "results/archived_timings.hpp"
#include "results/provenance.hpp"
#include "results/result_table.hpp"
#include "results/store.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "table/limits.hpp"

namespace kg::results {
namespace {

/// The numbers of the columns that are read.
template <class TextTable>
struct Columns {
  TextTable& table;
  int run = table.column("run"), date = table.column("date"), commit = table.column("commit");
  int backend = table.column("backend"), device = table.column("device"), arch = table.column("arch");
  int timer = table.column("timer"), op = table.column("op"), variant = table.column("variant");
  int case_name = table.column("case"), fallback = table.column("fallback"), shard = table.column("shard");
  int config = table.column("config"), driver = table.column("driver"), runtime = table.column("runtime");
  int compiler = table.column("compiler"), cache = table.column("cache"),
      device_id = table.column("device_id");
  int level = table.column("level"), reason = table.column("reason"), replay = table.column("replay");
  int check = table.column("check"), cause = table.column("cause"), where = table.column("where");
  int caveats = table.column("caveats"), searched = table.column("searched");
  int seed = table.column("seed"), plugin_hash = table.column("plugin_hash");
  int gflop_per_s = table.column("gflop_per_s"), peak_gflop_per_s = table.column("peak_gflop_per_s");
};

template <class TextTable>
WorkKind read_workload(TextTable& table, const Columns<TextTable>& at) {
  // Of the bundled kernels, the matrix products reach 17 to 82% of the peak, and all others 13% at most.
  constexpr double kHeavyShareOfPeak = 0.15;
  try {
    const std::optional<double> rate = table.number(at.gflop_per_s);
    const std::optional<double> peak = table.number(at.peak_gflop_per_s);
    if (!rate || !peak || *peak <= 0) return WorkKind::kUnknown;
    return *rate >= kHeavyShareOfPeak * *peak ? WorkKind::kArithmetic : WorkKind::kLight;
  } catch (const Error&) {
    return WorkKind::kUnknown;  // The time can be judged without the rates, whatever their cells hold.
  }
}

ResultTable open_table(const table::Source& source) {
  try {
    return {source, {"date", "commit", "backend", "device", "timer", "variant", "fallback", "shard"}};
  } catch (const Error& error) {
    std::string start;
    source.read(0, 4096, start);
    const bool is_foreign = trim(start).starts_with('{') || start.find("real_time") != std::string::npos ||
                            start.find("Device Name") != std::string::npos;
    if (!is_foreign) throw;
    throw bad_input("{}. Output of Google Benchmark or nvbench goes through 'kernelgate import' first",
                    error.what());
  }
}

/// By series, then by run, and then as they were read. Years of timings leave no room for a second copy,
/// so each row is swapped straight into the range of its series.
void sort_rows(std::vector<TimedRun>& rows, std::size_t series_count) {
  const auto is_earlier = [](const TimedRun& a, const TimedRun& b) {
    return std::tie(a.run, a.origin.file, a.origin.line) < std::tie(b.run, b.origin.file, b.origin.line);
  };
  std::vector<std::size_t> ends(series_count);
  for (const TimedRun& row : rows) ++ends[row.series];
  std::vector<std::size_t> next(series_count);
  std::exclusive_scan(ends.begin(), ends.end(), next.begin(), std::size_t{0});
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin());
  std::size_t start = 0;
  for (Id series = 0; series < series_count; ++series) {
    while (next[series] < ends[series]) {
      TimedRun& row = rows[next[series]];
      std::swap(row, rows[next[row.series]++]);
    }
    std::ranges::sort(std::span(rows).subspan(start, ends[series] - start), is_earlier);
    start = ends[series];
  }
}

void sort_rows(std::vector<Check>& rows) {
  std::ranges::stable_sort(rows, {}, [](const Check& row) { return std::pair(row.series, row.run); });
}

template <class Row>
std::span<const Row> rows_of(const std::vector<Row>& rows, Id series) {
  const auto [first, last] = std::equal_range(rows.begin(), rows.end(), Row{.series = series},
                                              [](const Row& a, const Row& b) { return a.series < b.series; });
  return {first, last};
}

}  // namespace

class ResultSet::Loader {
 public:
  explicit Loader(ResultSet& set) : set_(set), catalog_(*set.catalog_) { set = ResultSet(set.catalog_); }

  void read(const table::Source& source) {
    ResultTable table = open_table(source);
    const Columns<ResultTable> at{table};
    start_file(source.name());
    while (table.next_result()) {
      if (table.kind() == Kind::kTuning || table.kind() == Kind::kCounts) continue;
      check_limit(table);
      read_row(table, at);
    }
    if (set_.checks_.size() < checks_before_dropping_) return;
    drop_repeated_checks(set_, set_.checks_);
    checks_before_dropping_ = std::max(checks_before_dropping_, 2 * set_.checks_.size());
  }

  void read(const table::Archive& archive) {
    if (archive.header().holds_checks) return read(table::Source(archive.path()));
    read_timings(archive);
  }

  void read(const table::Archive& archive, const ArchiveChains& chains) {
    std::optional<std::string> rows = chains.rows_that_matter(archive);
    if (!rows) return read(archive);
    const std::size_t runs_before = set_.runs_.size();
    read(table::Source(std::move(*rows), archive.path()));
    for (Run& run : std::span(set_.runs_).subspan(runs_before))
      run.rows = static_cast<std::uint32_t>(archive.header().rows);
  }

  void finish() {
    drop_repeated_runs();
    sort_rows(set_.timings_, catalog_.series_count());
    sort_rows(set_.checks_);
    const auto is_repeat = [&](const TimedRun& first, const TimedRun& again) {
      if (first.series != again.series || first.run != again.run) return false;
      if (first.time_us == again.time_us) return true;
      throw bad_input(
          "{}, column time_us: a conflicting duplicate: run {} of {} took {} us here and {} us in {}",
          set_.where(again.origin), printable(catalog_.text(set_.runs_[again.run].label)),
          printable(catalog_.series(again.series).name()), again.time_us, first.time_us,
          set_.where(first.origin));
    };
    set_.timings_.erase(std::unique(set_.timings_.begin(), set_.timings_.end(), is_repeat),
                        set_.timings_.end());
  }

 private:
  struct RowNames {
    Id series = 0;
    Id setup = 0;
  };

  void start_file(const std::string& name) {
    file_ = catalog_.add_text(name);
    section_ = -1;
  }

  template <class TextTable>
  void check_limit(const TextTable& table) const {
    if (std::ssize(set_.timings_) + std::ssize(set_.checks_) < table::kMaxRows) return;
    throw bad_input("{}, line {}: the results have more rows than the limit of {}", table.name(),
                    table.line(), table::kMaxRows);
  }

  template <class TextTable>
  Id find_series(const TextTable& table, const Columns<TextTable>& at, bool timed) {
    return catalog_.add(Series{table.text(at.backend), table.text(at.device), table.text(at.arch),
                               timed ? table.text(at.timer) : "", table.text(at.op), table.text(at.variant),
                               table.text(at.case_name)});
  }

  template <class TextTable>
  Id find_setup(const TextTable& table, const Columns<TextTable>& at) {
    return catalog_.add(Setup{table.text(at.config), table.text(at.driver), table.text(at.runtime),
                              table.text(at.compiler), table.text(at.cache), table.text(at.device_id),
                              table.text(at.caveats)});
  }

  template <class TextTable>
  void add_timing(TextTable& table, const Columns<TextTable>& at, Id series, Id run, Id setup) {
    ++set_.runs_[run].rows;
    set_.timings_.push_back({series, run, setup, table.flag(at.fallback), read_workload(table, at),
                             table.time(), origin_in(table)});
  }

  template <class TextTable>
  Origin origin_in(const TextTable& table) const {
    return {file_, static_cast<std::uint32_t>(table.line())};
  }

  void read_timings(const table::Archive& archive) {
    ArchivedTimings table(archive);
    const Columns<ArchivedTimings> at{table};
    start_file(table.name());
    Id run = 0;
    std::vector<RowNames>* names = nullptr;
    for (std::size_t row = 0; table.next_result(); ++row) {
      check_limit(table);
      if (names == nullptr) {
        constexpr std::size_t kMostRemembered = 32;
        if (names_of_archives_.size() == kMostRemembered) names_of_archives_.clear();
        names = &names_of_archives_[table.digest({at.backend, at.device, at.arch, at.timer, at.op, at.variant,
                                                  at.case_name, at.config, at.driver, at.runtime, at.compiler,
                                                  at.cache, at.device_id, at.caveats})];
      }
      if (row == names->size()) names->push_back({find_series(table, at, true), find_setup(table, at)});
      const auto [series, setup] = (*names)[row];
      if (table.changed({at.run, at.backend, at.device, at.arch, at.shard, at.device_id, at.plugin_hash}))
        run = find_run(table, at, catalog_.target_of(series), true);
      add_timing(table, at, series, run, setup);
    }
  }

  void read_row(ResultTable& table, const Columns<ResultTable>& at) {
    const bool timed = table.kind() == Kind::kTiming;
    const auto cell = [&](int column) { return table.text(column); };
    if (timed && cell(at.run).empty()) throw table.error(at.run, "the run is empty");
    const Id series = find_series(table, at, timed);
    const Id run = find_run(table, at, catalog_.target_of(series), timed);
    if (timed) {
      add_timing(table, at, series, run, find_setup(table, at));
    } else {
      ++set_.runs_[run].rows;
      const Status status = table.status();
      const SkipCause cause = parse_skip_cause(cell(at.cause));
      CheckDetail detail{.level = parse_level(cell(at.level)), .caveats = cell(at.caveats)};
      // Every passing row may carry a replay command of its own, which nothing here needs.
      if (status != Status::kPass || cause != SkipCause::kNone) {
        detail = {detail.level,   cell(at.reason), cell(at.replay),
                  cell(at.check), cell(at.where),  detail.caveats};
      }
      set_.checks_.push_back({series, run, catalog_.add(detail), table.flag(at.fallback), status, file_,
                              cause, cell(at.searched) == "1"});
    }
  }

  template <class TextTable>
  Id find_run(const TextTable& table, const Columns<TextTable>& at, Id target, bool timed) {
    if (table.section() != section_) {
      section_ = table.section();
      scope_ = std::to_string(++scopes_);
      any_joined_ = any_joined_ || section_ > 0;
    }
    const std::string_view label = table.text(at.run);
    const std::string_view scope = is_unique_run_label(label) ? std::string_view() : scope_;
    const std::string_view level = timed ? "" : table.text(at.level);
    const std::string_view seed = timed ? "" : table.text(at.seed);
    const Id run =
        run_keys_.add({label, scope, std::to_string(target), table.text(at.shard), table.text(at.device_id),
                       table.text(at.plugin_hash), level, seed, timed ? "timed" : ""});
    if (run < set_.runs_.size()) return run;
    const std::optional<table::Shard> shard = table::parse_shard(table.text(at.shard));
    if (!shard) throw table.error(at.shard, table.quoted(at.shard) + " is not a shard such as 2/4");
    set_.runs_.push_back({catalog_.add_text(label), catalog_.add_text(table.text(at.date)),
                          catalog_.add_text(table.text(at.commit)), target, *shard, origin_in(table),
                          catalog_.add_text(table.text(at.device_id)),
                          catalog_.add_text(table.text(at.plugin_hash)), parse_level(level),
                          catalog_.add_text(seed), scopes_, 0, timed});
    return run;
  }

  /// The parts of a joined file each have their own labels, but a part that was joined twice counts once.
  void drop_repeated_runs() {
    if (!any_joined_) return;
    std::vector<std::uint64_t> digests(set_.runs_.size());
    for (const TimedRun& row : set_.timings_) {
      digests[row.run] += hash(std::to_string(row.series), std::bit_cast<std::uint64_t>(row.time_us));
    }
    std::set<std::tuple<Id, Id, Id, Id, std::uint64_t>> seen;
    std::vector<bool> repeated;
    repeated.reserve(set_.runs_.size());
    for (const Run& run : set_.runs_) {
      repeated.push_back(
          !seen.emplace(run.origin.file, run.label, run.date, run.commit, digests[repeated.size()]).second);
    }
    std::erase_if(set_.timings_, [&](const TimedRun& row) { return repeated[row.run]; });
  }

  ResultSet& set_;
  Catalog& catalog_;
  NameTable run_keys_;
  Id file_ = 0;
  int section_ = -1;
  Id scopes_ = 0;
  std::string scope_;  ///< Keeps the labels of one file, or part of a joined file, from those of others.
  bool any_joined_ = false;
  /// A card mostly times the same cases in the same order each night. By a digest of the columns that say so.
  std::unordered_map<std::uint64_t, std::vector<RowNames>> names_of_archives_;
  std::size_t checks_before_dropping_ = 1 << 20;
};

void ResultSet::load(const fs::path& path) {
  const FolderLock lock(path, FolderLock::Use::kRead);
  load(result_files(path, {kFilePrefix<TimingRow>, kFilePrefix<CheckRow>}));
}

void ResultSet::load(const ResultFiles& files) {
  Loader loader(*this);
  const ArchiveChains chains(files.read);
  for (const fs::path& file : files.read) {
    if (const table::Archive* archive = chains.find(file)) {
      loader.read(*archive, chains);
    } else if (table::is_archive(file)) {
      loader.read(table::Archive(file));
    } else {
      loader.read(table::Source(file));
    }
  }
  loader.finish();
  if (!files.passed_over.empty()) {
    notes_.push_back(fmt::format("Left out {} not named bench*.csv or check*.csv, such as {}.",
                                 counted(std::ssize(files.passed_over), "file"),
                                 files.passed_over.front().string()));
  }
}

void ResultSet::load(const table::Source& source) {
  Loader loader(*this);
  loader.read(source);
  loader.finish();
}

ResultSet ResultSet::subset(const std::function<bool(const TimedRun&)>& keep_timing,
                            const std::function<bool(const Check&)>& keep_check) const {
  ResultSet part(catalog_);
  part.runs_ = runs_;
  part.notes_ = notes_;
  std::copy_if(timings_.begin(), timings_.end(), std::back_inserter(part.timings_), keep_timing);
  std::copy_if(checks_.begin(), checks_.end(), std::back_inserter(part.checks_), keep_check);
  return part;
}

void ResultSet::edit_timings(const std::function<void(TimedRun&)>& edit) {
  std::ranges::for_each(timings_, edit);
  sort_rows(timings_, catalog_->series_count());
}

std::span<const TimedRun> ResultSet::timings(Id series) const { return rows_of(timings_, series); }

std::span<const Check> ResultSet::checks(Id series) const { return rows_of(checks_, series); }

std::string ResultSet::where(const Origin& origin) const {
  return fmt::format("{}, line {}", catalog_->text(origin.file), origin.line);
}

}  // namespace kg::results
