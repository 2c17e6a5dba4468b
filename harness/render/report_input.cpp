#include "render/report_input.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "cost/files.hpp"
#include "gate/latest.hpp"
#include "render/gate_output.hpp"
#include "render/report_archs.hpp"
#include "render/report_coverage.hpp"
#include "render/report_nights.hpp"
#include "results/store.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace kg::render {
namespace {

using results::Check;
using results::Series;
using results::Status;
using results::TimedRun;

Json names(const Series& series) {
  return {{"backend", series.backend}, {"device", series.device}, {"arch", series.arch},
          {"timer", series.timer},     {"op", series.op},         {"variant", series.variant},
          {"case", series.case_name}};
}

Json with(Json object, const Json& more) {
  object.update(more);
  return object;
}

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Series series_of(const results::Common& row, std::string_view timer = "") {
  return {row.backend, row.device, row.arch, timer, row.op, row.variant, row.case_name};
}

/// The set-ups that gave each target's latest results.
class Machines {
 public:
  struct Work {
    std::string_view name, device_id, driver, runtime, compiler;
  };

  void add(const ReportNights& nights, Id run, const Work& work) {
    const Id target = nights.set().runs()[run].target;
    const Id key = keys_.add(
        {std::to_string(target), work.name, work.device_id, work.driver, work.runtime, work.compiler});
    if (key == list.size()) {
      list.push_back(with(names(nights.catalog().target(target)), {{"work", work.name},
                                                                   {"device_id", work.device_id},
                                                                   {"driver", work.driver},
                                                                   {"runtime", work.runtime},
                                                                   {"compiler", work.compiler},
                                                                   {"commit", nights.commit(run)},
                                                                   {"date", ""},
                                                                   {"rows", 0}}));
    }
    Json& machine = list[key];
    machine["rows"] = machine["rows"].get<std::int64_t>() + 1;
    machine["date"] = std::max(machine["date"].get<std::string>(), nights.date(run));
  }

  Json list = Json::array();

 private:
  results::NameTable keys_;
};

/// A year of whole rows would not fit in memory, so the few files that hold the latest ones are read again.
template <class Row>
void read_again(const ReportNights& nights, const std::set<Id>& files,
                const std::function<void(const Row&)>& use) {
  for (const Id file : files)
    results::parse_rows<Row>(table::Source(fs::path(nights.catalog().text(file))), use);
}

Json describe_series(const ReportNights& nights, const gate::NightlyVerdict& verdict, Machines& machines,
                     std::string& samples) {
  const auto latest = nights.latest(nights.set().timings());
  results::Catalog& catalog = *nights.set().catalog();
  Json list = Json::array();
  std::map<std::pair<Id, double>, std::size_t> typical_rows;
  std::set<Id> files;
  std::size_t first = 0;
  for (Id series = 0; series < catalog.series_count(); ++series) {
    std::vector<TimedRun> rows = nights.in_order(nights.set().timings(series));
    if (rows.empty()) continue;
    for (const TimedRun& row : rows) {
      samples.append(reinterpret_cast<const char*>(&row.run), sizeof row.run);
      samples.append(reinterpret_cast<const char*>(&row.time_us), sizeof row.time_us);
    }
    const Id night = nights.night(rows.back().run);
    const bool current = night == latest[catalog.target_of(series)];
    const auto tonight =
        std::ranges::find(rows, night, [&](const TimedRun& row) { return nights.night(row.run); });
    std::ranges::sort(tonight, rows.end(), {}, &TimedRun::time_us);
    const auto runs = rows.end() - tonight;
    const TimedRun& typical = tonight[(runs - 1) / 2];
    const results::Setup setup = catalog.setup(typical.setup);
    if (current) {
      typical_rows[{series, typical.time_us}] = list.size();
      files.insert(typical.origin.file);
      for (const TimedRun& row : std::span(tonight, rows.end())) {
        const results::Setup used = catalog.setup(row.setup);
        machines.add(nights, row.run, {"timings", used.device_id, used.driver, used.runtime, used.compiler});
      }
    }
    // A slowdown that has lasted is dated from its first night.
    const auto since = verdict.slower_since.find(series);
    const bool is_slower = since != verdict.slower_since.end();
    const std::string_view commit_before = tonight == rows.begin() ? "" : nights.commit(tonight[-1].run);
    list.push_back(
        with(names(catalog.series(series)),
             {{"first", std::exchange(first, first + rows.size())},
              {"count", rows.size()},
              {"current", current},
              {"time_us", std::midpoint(typical.time_us, tonight[runs / 2].time_us)},
              {"config", setup.config},
              {"cache", setup.cache},
              {"fallback", typical.fallback},
              {"commit", nights.commit(is_slower ? since->second.first_slow_run : typical.run)},
              {"previous_commit", is_slower ? nights.commit(since->second.last_good_run) : commit_before}}));
  }
  read_again<results::TimingRow>(nights, files, [&](const results::TimingRow& row) {
    const auto found = typical_rows.find({catalog.add(series_of(row.common, row.timer)), row.time_us});
    if (found == typical_rows.end()) return;
    list[found->second].update({{"note", row.note},
                                {"speed_up", row.baseline_us ? Json(*row.baseline_us / row.time_us) : Json()},
                                {"bytes", or_null(row.bytes)},
                                {"flops", or_null(row.flops)},
                                {"gb_per_s", or_null(row.gb_per_s)},
                                {"gflop_per_s", or_null(row.gflop_per_s)},
                                {"roofline_pct", or_null(row.roofline_pct)},
                                {"peak_gb_per_s", or_null(row.peak_gb_per_s)},
                                {"peak_gflop_per_s", or_null(row.peak_gflop_per_s)}});
  });
  return list;
}

/// A failure, dated from the first night of its unbroken run of failures.
Json describe_failure(const ReportNights& nights, const std::vector<Check>& rows, const Check& failure) {
  const Check* since = &failure;
  const Check* passed = nullptr;
  bool passed_later = false;
  for (auto row = rows.rbegin(); row != rows.rend() && passed == nullptr; ++row) {
    if (&*row > &failure) {
      passed_later = passed_later || row->status == Status::kPass;
    } else if (is_failure(row->status)) {
      since = &*row;
    } else if (row->status == Status::kPass && nights.night(row->run) != nights.night(since->run)) {
      passed = &*row;
    }
  }
  const results::CheckDetail detail = nights.catalog().detail(failure.detail);
  return with(names(nights.catalog().series(failure.series)),
              {{"status", to_text(failure.status)},
               {"reason", detail.reason},
               {"replay", detail.replay},
               {"check", detail.check},
               {"since_date", nights.date(since->run)},
               {"since_commit", nights.commit(since->run)},
               {"passed_before", passed != nullptr},
               {"passed_commit", passed != nullptr ? nights.commit(passed->run) : ""},
               {"passed_later", passed_later}});
}

/// Of a case's rows in one night, a failure counts first, as it does for the gate, and a skip last.
int weight(const Check& row) {
  if (is_failure(row.status)) return 3;
  if (row.status == Status::kSkipped) return 0;
  return row.status == Status::kPass || row.status == Status::kKnownFailure ? 2 : 1;
}

void describe_checks(const ReportNights& nights, Machines& machines, Json& document) {
  const auto latest = nights.latest(nights.set().checks());
  results::Catalog& catalog = *nights.set().catalog();
  Json tallies = Json::array();
  Json failures = Json::array();
  results::NameTable tally_keys;
  std::map<std::pair<Id, std::string_view>, std::pair<Id, Id>> tally_and_run;  // By series and run label.
  std::set<Id> files;
  for (Id id = 0; id < catalog.series_count(); ++id) {
    const std::vector<Check> rows = nights.in_order(nights.set().checks(id));
    const Check* telling = nullptr;
    for (const Check& row : rows) {
      if (row.cause == results::SkipCause::kUntested) continue;  // The gate reports it.
      if (nights.night(row.run) != latest[catalog.target_of(id)]) continue;
      if (telling == nullptr || weight(row) >= weight(*telling)) telling = &row;
    }
    if (telling == nullptr) continue;

    Series series = catalog.series(id);
    series.case_name = "";
    const bool failed = is_failure(telling->status) || telling->status == Status::kKnownFailure;
    if (failed) failures.push_back(describe_failure(nights, rows, *telling));
    const std::string_view reason = failed ? "" : catalog.detail(telling->detail).reason;
    const Id tally = tally_keys.add({std::to_string(catalog.target_of(id)), series.op, series.variant,
                                     to_text(telling->status), telling->fallback ? "1" : "0", reason});
    if (tally == tallies.size()) {
      tallies.push_back(with(names(series), {{"status", to_text(telling->status)},
                                             {"fallback", telling->fallback},
                                             {"reason", reason},
                                             {"count", 0},
                                             {"bound_used", nullptr}}));
    }
    tallies[tally]["count"] = tallies[tally]["count"].get<std::int64_t>() + 1;
    tally_and_run[{id, nights.label(telling->run)}] = {tally, telling->run};
    files.insert(telling->file);
  }
  read_again<results::CheckRow>(nights, files, [&](const results::CheckRow& row) {
    const auto found = tally_and_run.extract({catalog.add(series_of(row.common)), row.common.run});
    if (!found) return;
    const auto [tally, run] = found.mapped();
    Json& most_used = tallies[tally]["bound_used"];
    if (row.status == Status::kPass) most_used = std::max(most_used, or_null(row.bound_used));
    const std::string work = row.status == Status::kCompiledOnly ? "compiled only" : row.level + " checks";
    machines.add(nights, run, {trim(work), row.common.device_id, row.driver, row.runtime, row.compiler});
  });
  document["tallies"] = std::move(tallies);
  document["failures"] = std::move(failures);
}

/// The candidates of each case's newest search. Our run labels sort by time.
Json describe_tuning(const fs::path& path, const gate::Policy& policy, results::Catalog& catalog) {
  std::map<Id, std::pair<std::string, std::map<std::string, results::TuningRow>>> searches;
  const auto add = [&](const results::TuningRow& row) {
    if (!policy.selects(series_of(row.common))) return;
    auto& [run, by_config] = searches[catalog.add(series_of(row.common))];
    if (row.common.run < run) return;
    if (row.common.run != std::exchange(run, row.common.run)) by_config.clear();
    by_config.insert_or_assign(row.config, row);
  };
  for (const fs::path& file : results::result_files(path, {results::kFilePrefix<results::TuningRow>}).read)
    results::parse_rows<results::TuningRow>(table::Source(file), add);
  Json list = Json::array();
  for (const auto& [series, search] : searches) {
    for (const auto& [config, row] : search.second) {
      list.push_back(with(names(catalog.series(series)), {{"config", config},
                                                          {"status", to_text(row.status)},
                                                          {"time_us", or_null(row.time_us)},
                                                          {"default", row.is_default},
                                                          {"chosen", row.chosen}}));
    }
  }
  return list;
}

template <class Document>
void write_document(const fs::path& path, const Document& document) {
  std::ostringstream text;
  write_json(text, document);
  write_file(path, text.view());
}

bool selects_some(const gate::Policy& policy) { return !policy.filters.empty() || !policy.archs.empty(); }

results::ResultSet load_all(const fs::path& path) {
  if (fs::exists(path) && !fs::is_directory(path) && !fs::is_regular_file(path)) {
    throw bad_input("{} is neither a file nor a folder; the report cannot read from a pipe", path.string());
  }
  results::ResultSet set;
  set.load(path);
  return set;
}

/// The rows that are selected, less those of runs with a wrong date, which would pass for the latest.
results::ResultSet rows_to_show(results::ResultSet set, const gate::Policy& policy,
                                const std::vector<Id>& runs_left_out) {
  if (!selects_some(policy) && runs_left_out.empty()) return set;
  const auto is_shown = [&](const auto& row) {
    return !std::ranges::binary_search(runs_left_out, row.run) &&
           policy.selects(set.catalog()->series(row.series));
  };
  return set.subset(is_shown, is_shown);
}

}  // namespace

void write_report_input(const fs::path& results, const gate::Policy& policy, bool shows_source,
                        const fs::path& folder) {
  // Some files are read twice, and must not be compacted in between.
  const results::FolderLock lock(results, results::FolderLock::Use::kRead);
  results::ResultSet all = load_all(results);
  const std::vector<cost::CaseCost> costs = cost::read_costs(results);
  const gate::NightlyVerdict verdict =
      gate::judge_nights(all, policy, results::read_decisions(results), costs);
  const results::ResultSet set = rows_to_show(std::move(all), policy, verdict.runs_left_out);
  Json document = {{"candidates", describe_tuning(results, policy, *set.catalog())},
                   {"costs", describe_costs(costs, policy)},
                   {"kernel_states", describe_kernel_states(results, policy)},
                   {"runs", Json::array()}};
  // With a required arch, no results at all is the very thing to report.
  if (set.timings().empty() && set.checks().empty() &&
      std::all_of(document.begin(), document.end(), std::mem_fn(&Json::empty)) &&
      policy.required_archs.empty()) {
    throw no_verdict("{} holds no results{}", results.string(), selects_some(policy) ? " that match" : "");
  }
  const gate::Comparison& outcome = verdict.outcome;
  write_document(folder / "gate.json", outcome);
  gate::History history = gate::find_history(set, policy);
  history.cost_steps = gate::cost_steps(costs, policy);
  write_document(folder / "history.json", history);
  document["gaps"] = outcome.failure_reasons();

  const ReportNights nights(set, verdict.targets_not_judged);
  for (Id run = 0; run < set.runs().size(); ++run) {
    document["runs"].push_back({{"run", nights.label(run)},
                                {"date", nights.date(run)},
                                {"commit", nights.commit(run)},
                                {"night", nights.night(run)}});
  }
  Machines machines;
  std::string samples;
  describe_checks(nights, machines, document);
  document["series"] = describe_series(nights, verdict, machines, samples);
  document["sources"] = describe_coverage(nights, shows_source);
  document["machines"] = std::move(machines.list);
  write_file(folder / "samples.bin", samples);
  write_file(folder / "results.json", json_text(document, -1));
}

}  // namespace kg::render
