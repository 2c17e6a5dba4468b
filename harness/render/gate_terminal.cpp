#include <algorithm>
#include <cctype>
#include <map>

#include "gate/wording.hpp"
#include "render/finding_groups.hpp"
#include "render/gate_output.hpp"
#include "results/provenance.hpp"
#include "support/text.hpp"
#include "support/text_table.hpp"
#include "table/encoding.hpp"

namespace kg::render {
namespace {

// One very long name would pad every row of its table.
constexpr std::size_t kLongestCell = 200;
constexpr std::int64_t kMostRows = 200;
constexpr std::int64_t kMostQuietRows = 10;
constexpr std::int64_t kMostFindings = 20;

std::string lines(std::string_view prefix, const std::vector<std::string>& texts) {
  std::string text;
  for (const std::string& line : texts) text += fmt::format("{}{}\n", prefix, printable(line));
  return text;
}

/// A table for each place, in the order in which their first rows come.
class Tables {
 public:
  explicit Tables(std::vector<std::string> headings) : headings_(std::move(headings)) {}

  void add(const std::string& place, std::vector<std::string> cells) {
    for (std::string& cell : cells) cell = table::shortened(cell, kLongestCell);
    const auto [entry, is_new] = index_.try_emplace(place, tables_.size());
    if (is_new) tables_.emplace_back(place, TextTable(headings_));
    tables_[entry->second].second.add(std::move(cells));
  }

  std::string text() const {
    std::string text;
    for (const auto& [place, table] : tables_)
      text += fmt::format("{}\n{}\n", printable(place), table.text());
    return text;
  }

 private:
  std::vector<std::string> headings_;
  std::map<std::string, std::size_t> index_;
  std::vector<std::pair<std::string, TextTable>> tables_;
};

std::string left_out(std::int64_t count, std::string_view noun) {
  return count > 0 ? fmt::format("Not shown: {}. --json lists them all.\n", counted(count, noun)) : "";
}

std::string findings_text(const gate::Comparison& outcome) {
  std::string text;
  std::map<gate::Finding::State, std::int64_t> seen;
  std::int64_t hidden = 0;
  for (const FindingGroup& group : group_findings(outcome)) {
    const gate::Finding& finding = *group.first;
    if (++seen[finding.state] > kMostFindings) {
      ++hidden;
      continue;
    }
    const results::Series series = outcome.catalog->series(finding.series);
    const results::CheckDetail detail = outcome.catalog->detail(finding.detail);
    text += lines("", {fmt::format("{}: {} {} on {}", gate::state_of(finding), to_text(finding.status),
                                   gate::case_title(series), series.place())});
    if (finding.state != gate::Finding::State::kFixed) text += lines("  ", split(detail.reason, '\n'));
    if (group.size > 1) text += lines("  ", {group.others()});
    if (finding.state != gate::Finding::State::kFixed && !detail.replay.empty())
      text += lines("  replay: ", {std::string(detail.replay)});
  }
  return text.empty() ? text : text + left_out(hidden, "more cause") + "\n";
}

std::string cases_text(const gate::Comparison& outcome) {
  Tables tables({"verdict", "case", ">base us", ">head us", ">ratio", "interval", ""});
  std::map<std::pair<gate::CaseVerdict, bool>, std::int64_t> seen;
  std::int64_t hidden = 0;
  for (const gate::CaseComparison& result : outcome.cases) {
    if (result.is_finding) continue;
    const bool is_quiet = result.verdict() >= gate::CaseVerdict::kNew && !result.judgement.passed_as_noisy();
    if (++seen[{result.verdict(), is_quiet}] > (is_quiet ? kMostQuietRows : kMostRows)) {
      ++hidden;
      continue;
    }
    const gate::CaseCells c = gate::cells_of(outcome, result);
    tables.add(c.place, {c.verdict, c.name, c.base_us, c.head_us, c.ratio, c.interval, c.remark});
  }
  return tables.text() + left_out(hidden, "more case");
}

std::string commit_range(const gate::Point& before, const gate::Point& after) {
  constexpr std::size_t kShortHash = 12;
  if (before.commit == after.commit) {
    return after.commit.empty() ? "" : fmt::format("{} on both sides", table::shortened(after.commit, 40));
  }
  const auto brief = [](std::string_view commit) {
    const bool is_hash = commit.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    return is_hash ? commit.substr(0, kShortHash) : commit;
  };
  return fmt::format("{}..{}", brief(before.commit), brief(after.commit));
}

std::string day_of(const gate::Point& point) {
  return point.seconds ? results::date_text(*point.seconds).substr(0, 10) : "";
}

}  // namespace

std::string to_terminal(const gate::Comparison& outcome) {
  std::string verdict(outcome.verdict());
  std::transform(verdict.begin(), verdict.end(), verdict.begin(),
                 [](unsigned char c) { return std::toupper(c); });
  const std::string gaps = lines("", outcome.failure_reasons());
  return gaps + (gaps.empty() ? "" : "\n") + findings_text(outcome) + cases_text(outcome) +
         lines("", gate::kernel_sentences(outcome)) + lines("Cost: ", gate::cost_sentences(outcome)) +
         lines("", gate::caveat_sentences(outcome)) + lines("For approval: ", outcome.to_approve) +
         lines("Note: ", outcome.notes) + lines("No verdict: ", outcome.inconclusive_reasons) +
         (outcome.kernels.empty() ? "" : gate::kernel_tally(outcome) + '\n') +
         lines("", {outcome.tally().empty() ? verdict : fmt::format("{}: {}", verdict, outcome.tally())});
}

std::string to_terminal(const gate::History& history) {
  Tables tables({"", ">change", "case", "first run", "date", "commits", ""});
  for (std::int64_t i = 0; i < std::min(std::ssize(history.changes), kMostRows); ++i) {
    const gate::TimeChange& change = history.changes[i];
    const results::Series series = history.catalog->series(change.series);
    tables.add(gate::place_and_timer(series),
               {change.ratio > 1 ? "slower" : "faster", gate::percent_change(change.ratio),
                gate::case_title(series), std::string(change.first.run), day_of(change.first),
                commit_range(change.previous, change.first), join(change.differs, "; ")});
  }
  for (std::int64_t i = 0; i < std::min(std::ssize(history.drifts), kMostRows); ++i) {
    const gate::Drift& drift = history.drifts[i];
    const results::Series series = history.catalog->series(drift.series);
    tables.add(gate::place_and_timer(series),
               {"drift", gate::percent_change(drift.ratio), gate::case_title(series),
                std::string(drift.since.run), day_of(drift.since)});
  }
  std::vector<std::string> cost_steps;
  for (const gate::CostChange& step : history.cost_steps) {
    const results::Common &before = step.before.common, &after = step.after.common;
    cost_steps.push_back(fmt::format("{} {} {}", after.date.substr(0, 10),
                                     commit_range({before.run, before.commit}, {after.run, after.commit}),
                                     step.sentence()));
  }
  const auto beyond = [](const auto& rows) {
    return std::max<std::int64_t>(std::ssize(rows) - kMostRows, 0);
  };
  return tables.text() + left_out(beyond(history.changes) + beyond(history.drifts), "smaller change") +
         lines("Cost: ", cost_steps) + lines("Note: ", history.notes) +
         fmt::format("{} and {} in {}.\n", counted(std::ssize(history.changes), "step"),
                     counted(std::ssize(history.drifts), "drift"), counted(history.searched, "case"));
}

}  // namespace kg::render
