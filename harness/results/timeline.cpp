#include "results/timeline.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "results/provenance.hpp"
#include "results/store.hpp"
#include "support/emulation.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "table/dates.hpp"
#include "table/encoding.hpp"

namespace kg::results {
namespace {

using Dates = std::vector<std::optional<std::int64_t>>;

Error date_error(const ResultSet& set, const Run& run, std::string_view problem) {
  return bad_input("{}, column date: '{}' {}; write dates like 2026-12-25T03:00:00Z", set.where(run.origin),
                   printable(table::shortened(set.catalog()->text(run.date), 60)), problem);
}

/// Which orders of day and month some dates have shown to be the only possible one.
struct DateEvidence {
  bool day_first = false;
  bool month_first = false;

  void add(const table::DateReadings& date) {
    day_first = day_first || (date.day_first && !date.month_first);
    month_first = month_first || (date.month_first && !date.day_first);
  }
  void apply(table::DateReadings& date) const {
    if (!date.month_first || (date.day_first && day_first && !month_first)) date.month_first = date.day_first;
    if (!date.day_first || (month_first && !day_first)) date.day_first = date.month_first;
  }
};

/// Each run's date, with two readings left only where nothing in the set tells them apart.
std::vector<table::DateReadings> read_dates(const ResultSet& set) {
  std::vector<table::DateReadings> dates;
  std::unordered_map<Id, DateEvidence> by_file;
  DateEvidence overall;
  for (const Run& run : set.runs()) {
    const std::string_view text = set.catalog()->text(run.date);
    table::DateReadings& date = dates.emplace_back(table::parse_date(text));
    if (!text.empty() && !date.day_first && !date.month_first) throw date_error(set, run, "is not a date");
    // Our own labels start with the date, which no spreadsheet respells.
    const std::string_view label = time_in_label(set.catalog()->text(run.label));
    if (date.day_first && date.month_first && date.day_first != date.month_first && !label.empty()) {
      constexpr std::int64_t kTwoDays = 2 * 86'400;
      const std::int64_t labelled = table::parse_date(label.substr(0, 15)).day_first.value_or(0);
      if (std::abs(*date.day_first - labelled) < kTwoDays) {
        date.month_first.reset();
      } else if (std::abs(*date.month_first - labelled) < kTwoDays) {
        date.day_first.reset();
      }
    }
    by_file[run.origin.file].add(date);
    overall.add(date);
  }
  for (std::size_t i = 0; i < dates.size(); ++i) {
    by_file[set.runs()[i].origin.file].apply(dates[i]);
    overall.apply(dates[i]);
  }
  return dates;
}

std::vector<Id> in_order(const ResultSet& set, const Dates& dates) {
  std::vector<std::tuple<std::int64_t, std::string_view, Id>> keys;
  keys.reserve(dates.size());
  std::int64_t seconds = 0;
  std::string_view label_time;
  for (Id run = 0; run < dates.size(); ++run) {
    // A run with no date stays behind the one that was read before it. Our labels sort by time, more finely
    // than a date that was cut to the day.
    const std::string_view label = set.catalog()->text(set.runs()[run].label);
    if (dates[run]) label_time = time_in_label(label);
    seconds = dates[run].value_or(seconds);
    keys.emplace_back(seconds, label_time, run);
  }
  std::sort(keys.begin(), keys.end());
  std::vector<Id> order(keys.size());
  std::transform(keys.begin(), keys.end(), order.begin(), [](const auto& key) { return std::get<Id>(key); });
  return order;
}

Dates settle_dates(const ResultSet& set) {
  Dates day_first;
  Dates month_first;
  for (const table::DateReadings& date : read_dates(set)) {
    day_first.push_back(date.day_first);
    month_first.push_back(date.month_first);
  }
  const auto open = std::mismatch(day_first.begin(), day_first.end(), month_first.begin()).first;
  if (open == day_first.end()) return day_first;
  if (in_order(set, day_first) != in_order(set, month_first)) {
    throw date_error(
        set, set.runs()[open - day_first.begin()],
        "is ambiguous: the order of the runs depends on whether the day or the month comes first");
  }
  // The order is the same either way, and runs are likelier a day apart than a month.
  const auto span = [&](const Dates& dates) {
    const std::int64_t known = dates[open - day_first.begin()].value_or(0);
    std::int64_t widest = 0;
    for (const auto& date : dates) widest = std::max(widest, std::abs(date.value_or(known) - known));
    return widest;
  };
  return span(day_first) < span(month_first) ? day_first : month_first;
}

/// Whether two runs have one commit and no long gap between them.
bool are_close(const ResultSet& set, const Dates& dates, Id earlier, Id later) {
  constexpr std::int64_t kLongestGap = 8 * 3600;
  const Run& first = set.runs()[earlier];
  const Run& second = set.runs()[later];
  if (first.commit != second.commit) return false;
  const auto& from = dates[earlier];
  const auto& to = dates[later];
  if (from && to) return *to - *from <= kLongestGap;
  return !set.catalog()->text(first.commit).empty() ||
         (first.table == second.table && first.label == second.label);
}

/// The jobs in the order in which they ended.
std::vector<JobRuns> jobs_in_order(const ResultSet& set, const Dates& dates) {
  std::vector<JobRuns> jobs;
  std::map<std::pair<Id, Id>, std::size_t> open_jobs;  // By table and target.
  std::vector<Id> place(dates.size());
  Id next_place = 0;
  for (const Id id : in_order(set, dates)) {
    place[id] = next_place++;
    const Run& run = set.runs()[id];
    const auto [open, is_first] = open_jobs.try_emplace({run.table, run.target}, jobs.size());
    const auto goes_on = [&](Id previous) {
      // A job that was resumed has a gap of any length inside the file that it wrote.
      return are_close(set, dates, previous, id) || (set.runs()[previous].commit == run.commit &&
                                                     is_named_by_a_job(set.catalog()->text(run.origin.file)));
    };
    if (is_first || !goes_on(jobs[open->second].runs.back())) {
      open->second = jobs.size();
      jobs.emplace_back();
    }
    jobs[open->second].runs.push_back(id);
  }
  std::ranges::sort(jobs, {}, [&](const JobRuns& job) { return place[job.runs.back()]; });
  find_parts(set, jobs);
  return jobs;
}

struct NightOfJobs {
  std::vector<const JobRuns*> jobs;
  bool is_repeat = false;
};

/// Whether the night is only some shards of a known build, which were run again.
bool is_rerun_of_shards(const ResultSet& set, const NightOfJobs& night) {
  std::set<table::Shard> shards;
  for (const JobRuns* job : night.jobs) {
    const Run& run = set.runs()[job->runs.front()];
    if (!night.is_repeat || run.shard.count == 0 || set.catalog()->text(run.build).empty()) return false;
    shards.insert(run.shard);
  }
  return std::ssize(shards) < shards.begin()->count;
}

void add_to_nights(const ResultSet& set, const Dates& dates, const JobRuns& job,
                   std::vector<NightOfJobs>& nights) {
  const auto is_other_build = [&](const JobRuns* earlier) { return are_other_builds(set, *earlier, job); };
  const auto is_repeated = [&](const JobRuns* earlier) { return repeats(*earlier, job); };
  if (nights.empty() || !are_close(set, dates, nights.back().jobs.back()->runs.back(), job.runs.front()) ||
      std::ranges::any_of(nights.back().jobs, is_other_build)) {
    nights.emplace_back();
  } else if (std::ranges::any_of(nights.back().jobs, is_repeated)) {
    // `bench` writes down the cases that it could not time just before its timings.
    NightOfJobs next{.is_repeat = true};
    std::vector<const JobRuns*>& before = nights.back().jobs;
    if (job.parts.front().first->is_timed && is_left_by_timing(*before.back())) {
      next.jobs.push_back(before.back());
      before.pop_back();
    }
    nights.push_back(std::move(next));
  }
  nights.back().jobs.push_back(&job);
}

}  // namespace

bool Moment::is_after(std::int64_t now) const {
  // A date with no zone is read as UTC, and no zone is further ahead than this.
  constexpr std::int64_t kMostAhead = 14 * 3600;
  return seconds > now + kMostAhead;
}

std::vector<JobRuns> jobs_in_order(const ResultSet& set) { return jobs_in_order(set, settle_dates(set)); }

std::vector<Moment> moments_without_nights(const ResultSet& set) {
  const Dates dates = settle_dates(set);
  std::vector<Moment> moments(dates.size());
  Id rank = 0;
  for (const Id id : in_order(set, dates)) moments[id] = {dates[id], rank++};
  return moments;
}

std::vector<Moment> timeline(const ResultSet& set) {
  const Dates dates = settle_dates(set);
  const std::vector<JobRuns> jobs = jobs_in_order(set, dates);
  std::vector<Moment> moments(dates.size());
  std::vector<std::vector<NightOfJobs>> nights_by_target(set.catalog()->target_count());
  Id rank = 0;
  for (const JobRuns& job : jobs) {
    for (const Id id : job.runs) moments[id] = {dates[id], rank++};
    add_to_nights(set, dates, job, nights_by_target[set.runs()[job.runs.front()].target]);
  }

  // Nights are numbered in the order in which they began, over all targets.
  std::vector<NightOfJobs> nights;
  for (std::vector<NightOfJobs>& of_target : nights_by_target) {
    for (NightOfJobs& night : of_target) {
      if (is_rerun_of_shards(set, night)) {
        nights.back().jobs.insert(nights.back().jobs.end(), night.jobs.begin(), night.jobs.end());
      } else {
        nights.push_back(std::move(night));
      }
    }
  }
  std::ranges::sort(nights, {}, [](const NightOfJobs& night) { return night.jobs.front(); });
  for (Id number = 0; number < nights.size(); ++number) {
    for (const JobRuns* job : nights[number].jobs) {
      for (const Id id : job->runs) {
        moments[id].night = number;
        moments[id].night_is_repeat = nights[number].is_repeat;
      }
    }
  }
  return moments;
}

std::vector<bool> superseded_targets(const ResultSet& set, const std::vector<Moment>& moments) {
  const Catalog& catalog = *set.catalog();
  std::map<Id, Id> newest;  // Each target's newest run.
  Dates dates;
  for (Id run = 0; run < moments.size(); ++run) {
    Id& known = newest.try_emplace(set.runs()[run].target, run).first->second;
    if (moments[run].rank > moments[known].rank) known = run;
    dates.push_back(moments[run].seconds);
  }
  // In one night of one commit, another runner's compiler may well fail on an arch that also ran.
  const auto is_later_night = [&](Id run, Id later) {
    const bool has_commit = !catalog.text(set.runs()[run].commit).empty();
    return moments[later].rank > moments[run].rank &&
           (!are_close(set, dates, run, later) ||
            (moments[later].night > moments[run].night && dates[later] > dates[run] &&
             (moments[later].night_is_repeat || !has_commit)));
  };
  std::vector<bool> superseded(catalog.target_count());
  for (const auto& [id, run] : newest) {
    const Series target = catalog.target(id);
    if (!target.device.empty()) continue;
    for (const auto& [other_id, other_run] : newest) {
      const Series other = catalog.target(other_id);
      const bool same_place =
          (other.arch == target.arch || target.arch.empty()) &&
          (other.backend == target.backend || (target.backend.empty() && target.arch.empty()));
      const bool emulates = other.arch == emulated_name(target.arch);
      if (!other.device.empty() && (same_place || emulates) && is_later_night(run, other_run))
        superseded[id] = true;
    }
  }
  for (const Run& run : set.runs()) {
    if (run.is_timed) superseded[run.target] = false;
  }
  return superseded;
}

}  // namespace kg::results
