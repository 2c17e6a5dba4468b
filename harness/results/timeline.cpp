#include "results/timeline.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "results/dates.hpp"
#include "results/encoding.hpp"
#include "results/provenance.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kg::results {
namespace {

using Dates = std::vector<std::optional<std::int64_t>>;

Error date_error(const ResultSet& set, const Run& run, std::string_view problem) {
  return bad_input("{}, column date: '{}' {}; write dates like 2026-12-25T03:00:00Z", set.where(run.origin),
                   printable(shortened(set.catalog()->text(run.date), 60)), problem);
}

/// Which orders of day and month some dates have shown to be the only possible one.
struct Evidence {
  bool day_first = false;
  bool month_first = false;

  void add(const DateReadings& date) {
    day_first = day_first || (date.day_first && !date.month_first);
    month_first = month_first || (date.month_first && !date.day_first);
  }
  void apply(DateReadings& date) const {
    if (!date.month_first || (date.day_first && day_first && !month_first)) date.month_first = date.day_first;
    if (!date.day_first || (month_first && !day_first)) date.day_first = date.month_first;
  }
};

/// Each run's date, with two readings left only where nothing in the set tells them apart.
std::vector<DateReadings> read_dates(const ResultSet& set) {
  std::vector<DateReadings> dates;
  std::unordered_map<Id, Evidence> by_file;
  Evidence overall;
  for (const Run& run : set.runs()) {
    const std::string_view text = set.catalog()->text(run.date);
    DateReadings& date = dates.emplace_back(parse_date(text));
    if (!text.empty() && !date.day_first && !date.month_first) throw date_error(set, run, "is not a date");
    // Our own labels start with the date, which no spreadsheet respells.
    const std::string_view label = time_in_label(set.catalog()->text(run.label));
    if (date.day_first && date.month_first && date.day_first != date.month_first && !label.empty()) {
      constexpr std::int64_t kTwoDays = 2 * 86'400;
      const std::int64_t labelled = parse_date(label.substr(0, 15)).day_first.value_or(0);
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
  for (const DateReadings& date : read_dates(set)) {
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

bool in_one_night(const ResultSet& set, const std::vector<Moment>& moments, Id earlier, Id later) {
  constexpr std::int64_t kLongestGap = 8 * 3600;
  const Id commit = set.runs()[later].commit;
  if (commit != set.runs()[earlier].commit) return false;
  const auto& from = moments[earlier].seconds;
  const auto& to = moments[later].seconds;
  return from && to ? *to - *from <= kLongestGap : !set.catalog()->text(commit).empty();
}

}  // namespace

std::vector<Moment> timeline(const ResultSet& set) {
  const Dates dates = settle_dates(set);
  std::vector<Moment> moments(dates.size());
  std::unordered_map<Id, Id> latest_of_target;
  Id rank = 0;
  Id nights = 0;
  for (const Id id : in_order(set, dates)) {
    const Run& run = set.runs()[id];
    const auto [latest, is_first] = latest_of_target.try_emplace(run.target, id);
    const Id previous = std::exchange(latest->second, id);
    moments[id] = {dates[id], rank++};
    moments[id].night =
        !is_first && in_one_night(set, moments, previous, id) ? moments[previous].night : nights++;
  }
  return moments;
}

std::vector<bool> superseded_targets(const ResultSet& set, const std::vector<Moment>& moments) {
  const Catalog& catalog = *set.catalog();
  std::map<Id, Id> newest_with_no_device;
  std::map<std::pair<std::string_view, std::string_view>, Id> newest_on_arch;
  for (Id run = 0; run < moments.size(); ++run) {
    const Id id = set.runs()[run].target;
    const Series target = catalog.target(id);
    Id& newest = target.device.empty()
                     ? newest_with_no_device.try_emplace(id, run).first->second
                     : newest_on_arch.try_emplace({target.backend, target.arch}, run).first->second;
    if (moments[run].rank > moments[newest].rank) newest = run;
  }
  std::vector<bool> superseded(catalog.target_count());
  for (const auto& [id, run] : newest_with_no_device) {
    const Series target = catalog.target(id);
    const auto found = newest_on_arch.find({target.backend, target.arch});
    superseded[id] = found != newest_on_arch.end() && moments[found->second].rank > moments[run].rank &&
                     !in_one_night(set, moments, run, found->second);
  }
  for (const Timing& row : set.timings()) superseded[catalog.target_of(row.series)] = false;
  return superseded;
}

}  // namespace kg::results
