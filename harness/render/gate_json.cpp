#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ostream>

#include "render/gate_output.hpp"
#include "results/provenance.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace kg::render {
namespace {

/// One object on one line. A document is written an entry at a time: held as a tree, that of a million rows
/// would take several times the memory and time of the comparison.
class JsonLine {
 public:
  JsonLine& raw(std::string_view key, std::string_view json) {
    text_.append(text_.empty() ? "{\"" : ", \"").append(key).append("\": ").append(json);
    return *this;
  }
  JsonLine& text(std::string_view key, std::string_view value) { return raw(key, quoted(value)); }
  JsonLine& text_or_null(std::string_view key, std::string_view value) {
    return value.empty() ? raw(key, "null") : text(key, value);
  }
  template <class Number>
  JsonLine& number(std::string_view key, Number value, bool known = true) {
    return raw(key, known ? fmt::to_string(value) : "null");
  }
  JsonLine& date(std::string_view key, const std::optional<std::int64_t>& seconds) {
    return text_or_null(key, seconds ? results::date_text(*seconds) : "");
  }
  JsonLine& target(const results::Series& s) {
    return text("backend", s.backend).text("device", s.device).text("arch", s.arch);
  }
  JsonLine& series(const results::Series& s) {
    return target(s)
        .text("timer", s.timer)
        .text("op", s.op)
        .text("variant", s.variant)
        .text("case", s.case_name);
  }
  std::string done() const { return text_ + '}'; }

  static std::string quoted(std::string_view value) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::all_of(value.begin(), value.end(), is_plain))
      return std::string("\"").append(value).append("\"");
    return std::string(trim(json_text(Json(value))));
  }

 private:
  std::string text_;
};

template <class Rows, class ToJson>
void write_list(std::ostream& out, std::string_view key, const Rows& rows, const ToJson& to_json,
                bool last = false) {
  out << "  \"" << key << "\": [";
  const char* separator = "\n    ";
  for (const auto& row : rows) out << std::exchange(separator, ",\n    ") << to_json(row);
  out << (rows.empty() ? "]" : "\n  ]") << (last ? "\n}\n" : ",\n");
}

std::string case_json(const results::Catalog& catalog, const gate::CaseComparison& c) {
  const gate::Judgement& judged = c.judgement;
  return JsonLine()
      .series(catalog.series(c.series))
      .text("verdict", to_text(c.verdict()))
      .number("ratio", judged.ratio, c.compared())
      .number("low", judged.low, judged.high > 0)
      .number("high", judged.high, judged.high > 0)
      .number("base_us", c.base_us, c.base_runs > 0)
      .number("head_us", c.head_us, c.head_runs > 0)
      .number("base_runs", c.base_runs)
      .number("head_runs", c.head_runs)
      .number("noise_pct", 100 * judged.noise, c.compared() && c.base_runs + c.head_runs > 2)
      .number("floor_pct", 100 * c.floor, c.base_runs + c.head_runs > 0)
      .number("rules_out_pct", 100 * judged.must_rule_out, c.verdict() == gate::CaseVerdict::kSame)
      .number("card_allowance_pct", 100 * judged.card_allowance, judged.basis == gate::Basis::kUnseenCard)
      .number("runs_needed", judged.runs_needed, judged.runs_needed > 0)
      .text("reason", c.reason)
      .text("differs", join(phrases_of(c.differs), "; "))
      .text_or_null("accepted", c.accepted)
      .done();
}

std::string finding_json(const results::Catalog& catalog, const gate::Finding& finding) {
  const results::CheckDetail detail = catalog.detail(finding.detail);
  return JsonLine()
      .series(catalog.series(finding.series))
      .text("state", to_text(finding.state))
      .text("status", to_text(finding.status))
      .text("check", detail.check)
      .text("reason", detail.reason)
      .text("replay", detail.replay)
      .text("where", detail.where)
      .raw("accepted", "null")  // A key of the first release. Nothing accepts a failed check.
      .done();
}

std::string change_json(const results::Catalog& catalog, const gate::TimeChange& change) {
  return JsonLine()
      .series(catalog.series(change.series))
      .text("run", change.first.run)
      .number("ratio", change.ratio)
      .number("step", change.number)
      .date("date", change.first.seconds)
      .text("commit", change.first.commit)
      .text("previous_run", change.previous.run)
      .text("previous_commit", change.previous.commit)
      .number("before_us", change.before_us)
      .number("after_us", change.before_us * change.ratio)
      .text("differs", join(change.differs, "; "))
      .done();
}

std::string cost_change_json(const gate::CostChange& change) {
  std::vector<std::string> lines;
  lines.reserve(change.lines.size());
  for (const cost::DearerLine& line : change.lines)
    lines.push_back(JsonLine()
                        .text("where", line.where)
                        .text("called_at", line.called_at)
                        .text("what", line.what)
                        .done());
  return JsonLine()
      .series(change.after.series())
      .text("verdict", change.verdict())
      .number("fails", change.fails)
      .number("ratio", change.ratio())
      .number("base_cycles", change.before.estimate)
      .number("head_cycles", change.after.estimate)
      .text("base_limit", change.before.limit)
      .text("head_limit", change.after.limit)
      .text("date", change.after.common.date)
      .text("commit", change.after.common.commit)
      .text("previous_commit", change.before.common.commit)
      .text_or_null("accepted", change.accepted)
      .raw("lines", "[" + join(lines, ", ") + "]")
      .done();
}

}  // namespace

void write_json(std::ostream& out, const gate::Comparison& outcome) {
  const results::Catalog& catalog = *outcome.catalog;
  JsonLine counts;
  for (const gate::CaseVerdict verdict :
       {gate::CaseVerdict::kSame, gate::CaseVerdict::kSlower, gate::CaseVerdict::kFaster,
        gate::CaseVerdict::kInconclusive, gate::CaseVerdict::kMissing, gate::CaseVerdict::kNew}) {
    counts.number(to_text(verdict), outcome.count(verdict));
  }
  const int runs_needed = outcome.runs_needed();
  out << fmt::format(
      "{{\n  \"verdict\": \"{}\",\n  \"summary\": {},\n  \"counts\": {},\n  \"runs_needed\": {},\n",
      outcome.verdict(), JsonLine::quoted(outcome.summary()), counts.done(),
      runs_needed > 0 ? std::to_string(runs_needed) : "null");
  write_list(out, "errors", outcome.errors, JsonLine::quoted);
  write_list(out, "no_verdict", outcome.inconclusive_reasons, JsonLine::quoted);
  write_list(out, "caveats", outcome.caveats, [](const verdict::SharedCaveat& shared) {
    return JsonLine()
        .text("kind", to_text(shared.caveat.kind))
        .text("text", shared.caveat.text)
        .raw("kernels", trim(json_text(Json(shared.kernels), -1)))
        .raw("places", trim(json_text(Json(shared.places), -1)))
        .text("sentence", shared.sentence())
        .done();
  });
  write_list(out, "to_approve", outcome.to_approve, JsonLine::quoted);
  write_list(out, "notes", outcome.notes, JsonLine::quoted);
  write_list(out, "archs", outcome.archs, [](const gate::RequiredArch& arch) {
    return JsonLine()
        .text("arch", arch.arch)
        .text("state", to_text(arch.state))
        .date("date", arch.seconds)
        .done();
  });
  write_list(out, "shards", outcome.shards, [&](const gate::ShardSet& set) {
    return JsonLine()
        .target(catalog.target(set.target))
        .number("count", set.count)
        .raw("missing", Json(set.missing).dump())
        .done();
  });
  out << fmt::format("  \"costs_compared\": {},\n  \"costs_identical\": {},\n", outcome.costs.compared,
                     outcome.costs.identical);
  write_list(out, "costs", outcome.costs.changes, cost_change_json);
  write_list(out, "kernels", outcome.kernels, [](const gate::KernelVerdict& one) {
    return JsonLine()
        .text("kernel", one.kernel)
        .text("file", one.file)
        .number("line", one.line)
        .text("state", to_text(one.state))
        .text("reason", one.reason)
        .done();
  });
  write_list(out, "findings", outcome.findings,
             [&](const gate::Finding& f) { return finding_json(catalog, f); });
  write_list(
      out, "cases", outcome.cases, [&](const gate::CaseComparison& c) { return case_json(catalog, c); },
      true);
}

void write_json(std::ostream& out, const gate::History& history) {
  const results::Catalog& catalog = *history.catalog;
  out << "{\n";
  write_list(out, "changes", history.changes,
             [&](const gate::TimeChange& change) { return change_json(catalog, change); });
  write_list(out, "costs", history.cost_steps, cost_change_json);
  write_list(out, "drift", history.drifts, [&](const gate::Drift& drift) {
    return JsonLine()
        .series(catalog.series(drift.series))
        .number("ratio", drift.ratio)
        .text("run", drift.since.run)
        .date("date", drift.since.seconds)
        .done();
  });
  write_list(out, "series", history.series, [&](const gate::SeriesSummary& summary) {
    return JsonLine()
        .series(catalog.series(summary.series))
        .number("runs", summary.runs)
        .number("nights", summary.nights)
        .number("noise_pct", 100 * summary.noise, summary.runs >= gate::kLeastRuns)
        .number("latest_us", summary.latest_us)
        .done();
  });
  write_list(out, "notes", history.notes, JsonLine::quoted, true);
}

}  // namespace kg::render
