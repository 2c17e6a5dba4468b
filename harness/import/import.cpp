#include "import/import.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "import/google_benchmark.hpp"
#include "import/json_files.hpp"
#include "import/nvbench.hpp"
#include "results/dates.hpp"
#include "results/encoding.hpp"
#include "results/limits.hpp"
#include "results/provenance.hpp"
#include "results/table_reader.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace kg::import {
namespace {

Contents read_any(const results::Source& source) {
  std::string start;
  source.read(0, 4096, start);
  const std::string_view text =
      trim(std::string_view(start).substr(start.starts_with(results::kByteOrderMark) ? 3 : 0));
  if (text.starts_with('{') || text.starts_with('[')) return read_json(source);
  results::TableReader header(
      source,
      {.known = {"real_time", "GPU Time (sec)", "Device Name", "time_us"},
       .advice = "this is neither Google Benchmark's CSV, which has a column real_time, nor nvbench's"});
  if (header.has(header.column("real_time"))) return read_google_csv(source);
  if (header.has(header.column("time_us"))) {
    throw bad_input("{} is already a result file; give it to gate or history as it is", source.name());
  }
  return read_nvbench_csv(source);
}

std::string date_of(const Contents& contents, const Labels& labels) {
  const results::DateReadings date = results::parse_date(labels.date.empty() ? contents.date : labels.date);
  const auto seconds = date.day_first ? date.day_first : date.month_first;
  if (seconds && date.month_first.value_or(*seconds) == *seconds) return results::date_text(*seconds);
  if (labels.date.empty()) return "";
  throw bad_input("--date takes a date like 2026-12-25T03:00:00Z, not '{}'", printable(labels.date));
}

std::string either(const std::string& first, const std::string& second) {
  return first.empty() ? second : first;
}

/// The repetitions of one benchmark in one process, which are not independent of each other.
results::TimingRow one_row(std::vector<const Measurement*> repetitions, const Labels& labels) {
  std::sort(repetitions.begin(), repetitions.end(), [](auto* a, auto* b) { return a->time_us < b->time_us; });
  const Measurement& low = *repetitions[(repetitions.size() - 1) / 2];
  const Measurement& high = *repetitions[repetitions.size() / 2];
  results::TimingRow row{.common = {.backend = either(either(low.backend, labels.backend), "gbench"),
                                    .device = either(low.device, labels.device),
                                    .device_id = low.device_id,
                                    .arch = either(either(low.arch, labels.arch), std::string(kUnknownArch)),
                                    .op = low.op,
                                    .case_name = low.case_name},
                         .timer = low.timer,
                         .time_us = (low.time_us + high.time_us) / 2,
                         .samples = low.samples};
  if (repetitions.size() > 1) row.note = fmt::format("median of {} repetitions", repetitions.size());
  return row;
}

/// What a run's label is made from. It must never change: a file imported again by a later release would
/// count as a second run.
std::string identity(const results::TimingRow& row) {
  const results::Common& of = row.common;
  return join(
      {of.date, of.backend, of.device, of.device_id, of.arch, of.op, of.case_name, row.timer,
       std::to_string(std::bit_cast<std::uint64_t>(row.time_us)), std::to_string(row.samples.value_or(0))},
      "\n");
}

}  // namespace

Imported convert(const results::Source& source, const Labels& labels) {
  const Contents contents = read_any(source);
  std::map<std::tuple<int, std::string, std::string, std::string, std::string>, std::size_t> index;
  std::vector<std::vector<const Measurement*>> groups;
  for (const Measurement& m : contents.measurements) {
    if (!(m.time_us >= results::kLeastTimeUs && m.time_us <= results::kMostTimeUs)) {
      throw bad_input("{}: {} us is not a possible time for {}", source.name(), m.time_us, printable(m.op));
    }
    const auto [entry, is_new] =
        index.try_emplace({m.process, m.device, m.arch, m.op, m.case_name}, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&m);
  }

  Imported imported{.left_out = contents.left_out};
  const std::string date = date_of(contents, labels);
  std::map<int, std::uint64_t> digests;
  for (const auto& group : groups) {
    results::TimingRow& row = imported.rows.emplace_back(one_row(group, labels));
    row.common.date = date;
    std::uint64_t& digest = digests[group.front()->process];
    digest = hash(identity(row), digest);
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    results::Common& common = imported.rows[i].common;
    common.run = results::imported_run_label(digests[groups[i].front()->process]);
    common.date = either(date, labels.other_date);
    common.commit = labels.commit;
  }
  return imported;
}

}  // namespace kg::import
