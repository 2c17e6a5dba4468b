#include <nlohmann/json.hpp>

#include "job/result_rows.hpp"
#include "render/cost_output.hpp"
#include "render/job_summary.hpp"
#include "support/json.hpp"
#include "verdict/verdict.hpp"

namespace kg::render {
namespace {

using check::CaseOutcome;
using check::SkipCause;
using check::Status;

Json series(const job::Item& item) {
  const job::Target& target = *item.target;
  return {{"backend", target.plugin.backend}, {"device", target.device.name},
          {"arch", target.device.arch},       {"op", item.kernel->op},
          {"variant", item.kernel->variant},  {"case", item.name}};
}

Json number(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json checked_case_json(const job::CaseResult& result) {
  Json entry = series(result.item);
  entry["level"] = to_text(result.level);
  entry["status"] = results::to_text(result.outcome.status);
  entry["check"] = result.outcome.check_name();
  entry["reason"] = result.outcome.reason();
  entry["cause"] = results::to_text(result.cause());
  entry["config"] = result.outcome.config;
  entry["evidence"] = result.outcome.evidence;
  entry["searched"] = result.is_searched;
  if (result.outcome.bound_used >= 0) entry["bound_used"] = result.outcome.bound_used;
  return entry;
}

Json failure_json(const job::Failure& failure) {
  Json entry = checked_case_json(failure.first);
  entry["title"] = failure.first.outcome.title;
  entry["where"] = failure.first.outcome.where;
  entry["cases"] = failure.cases;
  entry["smallest"] = failure.smallest;
  entry["replay"] = failure.replay;
  return entry;
}

/// A kernel that was only compiled for an arch, or did not compile.
Json compiled_json(const results::CheckRow& row) {
  const results::Common& of = row.common;
  return {{"backend", of.backend}, {"device", of.device},
          {"arch", of.arch},       {"op", of.op},
          {"variant", of.variant}, {"case", of.case_name},
          {"level", row.level},    {"status", results::to_text(row.status)},
          {"check", row.check},    {"reason", row.reason},
          {"config", ""},          {"evidence", false},
          {"searched", false},     {"cause", ""}};
}

Json tuned_json(const job::TunedCase& tuned) {
  Json entry = series(tuned.item);
  entry["stored"] = tuned.stored;
  entry["config"] = nullptr;
  entry["search_ms"] = tuned.search_ms;
  entry["check_ms"] = tuned.check_ms;
  for (const results::TuningRow& row : tuned.rows) {
    if (row.chosen) entry["config"] = row.config;
    if (row.chosen) entry["time_us"] = number(row.time_us);
    if (row.is_default) entry["default_us"] = number(row.time_us);
  }
  return entry;
}

Json timed_json(const job::TimedCase& timed) {
  const results::TimingRow& row = timed.rows.front();
  const double time = timed.typical_us();
  Json entry = series(timed.item);
  entry["timer"] = row.timer;
  entry["config"] = row.config;
  entry["time_us"] = time;
  entry["runs"] = timed.rows.size();
  entry["gb_per_s"] = 1e-3 * row.bytes.value_or(0) / time;
  entry["gflop_per_s"] = 1e-3 * row.flops.value_or(0) / time;
  entry["roofline_pct"] = row.roofline_pct ? Json(*row.roofline_pct * row.time_us / time) : Json();
  entry["sampling_ms"] = timed.sampling_ms / static_cast<double>(timed.rows.size());
  entry["total_ms"] = timed.total_ms / static_cast<double>(timed.rows.size());
  entry["speed_up"] = number(timed.speed_up());
  entry["cache"] = row.cache;
  entry["note"] = row.note;
  return entry;
}

Json caveat_json(const verdict::SharedCaveat& shared) {
  return {{"kind", to_text(shared.caveat.kind)},
          {"text", shared.caveat.text},
          {"kernels", shared.kernels},
          {"places", shared.places},
          {"sentence", shared.sentence()}};
}

Json coverage_json(const job::JobResults& found) {
  const auto share = [](coverage::CoveredShare own) { return Json{{"ran", own.ran}, {"total", own.total}}; };
  return {{"lines", share(found.coverage.lines())},
          {"branches", share(found.coverage.branches())},
          {"functions", share(found.coverage.functions())},
          {"never_ran", found.coverage.never_ran()},
          {"searched_cases", found.searched_cases}};
}

template <class Entries, class Convert>
Json list(const Entries& entries, Convert convert) {
  Json all = Json::array();
  for (const auto& entry : entries) all.push_back(convert(entry));
  return all;
}

}  // namespace

std::string summary_json(const job::Job& job, const job::JobResults& found) {
  Json unavailable = list(job.fleet.unavailable, [](const job::Unavailable& plugin) {
    return Json{{"plugin", plugin.choice.name}, {"reason", plugin.plugin.unusable}};
  });
  Json declarations = Json::array();
  for (const job::Target& target : job.fleet.targets) {
    if (!target.unusable.empty())
      unavailable.push_back(
          {{"plugin", target.choice.name}, {"arch", target.device.arch}, {"reason", target.unusable}});
    for (const worker::KernelInfo& kernel : target.plugin.kernels) {
      if (kernel.declarations.empty() || !job::may_select(job.request.selection, kernel)) continue;
      declarations.push_back({{"backend", target.plugin.backend},
                              {"arch", target.device.arch},
                              {"op", kernel.op},
                              {"variant", kernel.variant},
                              {"declares", kernel.declarations}});
    }
  }
  const auto known_json = [&](const config::KnownFailure& known) {
    const bool passes = std::count(found.now_passing.begin(), found.now_passing.end(), &known) > 0;
    return Json{{"op", known.op},      {"case", known.case_name}, {"backend", known.backend},
                {"arch", known.arch},  {"reason", known.reason},  {"where", known.where},
                {"now_passes", passes}};
  };
  Json cases = list(found.cases, checked_case_json);
  Json failures = list(found.failures, failure_json);
  for (const results::CheckRow& row : compile_rows(job, found)) {
    cases.push_back(compiled_json(row));
    if (!results::is_failure(row.status)) continue;
    failures.push_back(cases.back());
    failures.back().update({{"title", "does not compile"},
                            {"where", ""},
                            {"cases", {row.common.case_name}},
                            {"smallest", row.common.case_name},
                            {"replay", row.replay}});
  }
  const auto& build = job.request.compiled.build;
  const auto line_json = [](const translate::Remark& line) {
    return Json{{"where", line.where}, {"what", line.what}};
  };
  return json_text({{"verdict", verdict::name_of(job.exit_code(found))},
                    {"failures", failures},
                    {"rejected", build ? list(build->rejected(), line_json) : Json::array()},
                    {"no_verdict", found.untested.all()},
                    {"caveats", list(job::shared_caveats(job, found), caveat_json)},
                    {"coverage", coverage_json(found)},
                    {"unavailable", unavailable},
                    {"known_failures", list(job.request.selection.config.known_failures, known_json)},
                    {"declarations", declarations},
                    {"files", list(found.files, [](const fs::path& file) { return file.string(); })},
                    {"counted", list(found.counted, cost_json)},
                    {"tuned", list(found.tuned, tuned_json)},
                    {"timed", list(found.timed, timed_json)},
                    {"cases", cases}});
}

}  // namespace kg::render
