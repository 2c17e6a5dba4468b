#include "job/result_rows.hpp"

#include <algorithm>

#include "job/bound_advice.hpp"
#include "job/emulated_cases.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

using results::Caveat;
using results::CaveatKind;

/// A plugin that was built earlier carries nothing about its source but the note that `kernelgate build`
/// wrote.
std::vector<Caveat> parse_prebuilt_plugin_note(const std::string& note) {
  std::vector<Caveat> caveats;
  for (const std::string& piece : split(note, ',')) {
    const std::string part(trim(piece));
    if (part == "as translated") caveats.push_back({CaveatKind::kTranslated, part});
    if (part.ends_with("replaced by the binding")) caveats.push_back({CaveatKind::kReplaced, part});
  }
  return caveats;
}

std::vector<Caveat> source_changes_of(const Target& target) {
  const auto& known = target.choice.source_changes;
  return known ? *known : parse_prebuilt_plugin_note(target.plugin.note);
}

std::string coverage_text(const coverage::SourceCoverage& coverage) {
  constexpr std::size_t kMostEntries = 8;
  const std::vector<std::string> unrun = coverage.never_ran(kMostEntries);
  return coverage.shares() + (unrun.empty() ? "" : "; never ran: " + join(unrun, "; "));
}

/// Fills the column `caveats` of one file. Every row has its kernel's caveats, so that it can be read alone.
/// The lines that ROCm rejects can be many, and the coverage and what a bound still catches change with the
/// seed, so only a kernel's first row has those.
class CaveatColumn {
 public:
  explicit CaveatColumn(const JobResults& results)
      : found_(results),
        still_caught_(errors_still_caught(results)),
        coverage_(coverage_text(results.coverage)) {}

  std::string cell(const Item& item, std::vector<Caveat> caveats = {}) {
    std::ranges::move(source_changes_of(*item.target), std::back_inserter(caveats));
    if (item.target->device.emulated()) caveats.push_back(results::emulated_caveat());
    for (const cases::Leeway& leeway : item.kernel->leeway) {
      caveats.push_back(caveat_of(leeway));
      if (found_.unused_waivers.contains(&leeway)) caveats.back().kind = CaveatKind::kUnusedWaiver;
    }
    if (seen_.insert(item.kernel).second) {
      std::ranges::copy(item.target->choice.rejected_lines, std::back_inserter(caveats));
      if (still_caught_.contains(item.kernel))
        caveats.push_back({CaveatKind::kStillCaught, still_caught_.at(item.kernel)});
      if (item.target->device.simulated && !coverage_.empty())
        caveats.push_back({CaveatKind::kCoverage, coverage_});
      std::ranges::copy(found_.job_caveats, std::back_inserter(caveats));
    }
    return results::caveat_cell(caveats);
  }

 private:
  const JobResults& found_;
  std::map<const worker::KernelInfo*, std::string> still_caught_;
  std::string coverage_;
  std::set<const worker::KernelInfo*> seen_;
};

results::CheckRow check_row(const Job& job, const CaseResult& result) {
  const CaseOutcome& outcome = result.outcome;
  const Target& target = *result.item.target;
  const bool failed = results::is_failure(outcome.status) || result.known != nullptr;
  return {.common = job.common(result.item),
          .level = std::string(to_text(result.level)),
          .seed = job.request.seed,
          .status = outcome.status,
          .reason = result.known != nullptr ? fmt::format("{} ({})", result.known->reason, outcome.reason())
                                            : outcome.reason(),
          .replay = failed ? job.replay(result.item, result.level, outcome) : "",
          .check = outcome.check_name(),
          .bound_used = outcome.bound_used >= 0 ? std::optional(outcome.bound_used) : std::nullopt,
          .driver = target.device.driver,
          .runtime = target.plugin.runtime,
          .compiler = target.plugin.compiler,
          .cause = result.cause(),
          .where = outcome.where,
          .plugin_hash = target.plugin.hash,
          .searched = result.is_searched};
}

results::CheckRow untested_row(const Job& job, const UntestedKernel& gap) {
  return check_row(job, {gap.item, gap.level, check::skipped(SkipCause::kUntested, gap.text)});
}

/// A gap of the whole job belongs to no device, so it is recorded on each one that has results.
void add_job_gaps(const Job& job, const JobResults& found, std::vector<results::CheckRow>& rows) {
  std::map<const Target*, UntestedKernel> places;
  for (const TimedCase& timed : found.timed)
    places.try_emplace(timed.item.target, UntestedKernel{timed.item, Level::kTimed});
  for (const CaseResult& result : found.cases)
    places.try_emplace(result.item.target, UntestedKernel{result.item, result.level});
  for (auto& [target, gap] : places) {
    for (const std::string& text : found.untested.of_job) {
      gap.text = text;
      results::Common& names = rows.emplace_back(untested_row(job, gap)).common;
      names.op = results::kEveryOp;
      names.variant = names.case_name = "";
    }
  }
}

}  // namespace

Caveat caveat_of(const cases::Leeway& leeway) {
  using enum cases::Leeway::Kind;
  if (leeway.kind == kConvention) return {CaveatKind::kConvention, leeway.text};
  return {leeway.kind == kWaiver ? CaveatKind::kWaiver : CaveatKind::kLooserBound, leeway.text};
}

std::vector<results::CheckRow> compile_rows(const Job& job, const JobResults& found) {
  // Every shard compiles the same, so the first one speaks for all.
  if (job.request.selection.shard.index > 1) return {};
  std::vector<results::CheckRow> rows = without_emulated_kernels(job.request.compiled.rows, found);
  for (results::CheckRow& row : rows) {
    row.common.run = job.run;
    row.common.date = job.date;
    row.common.commit = job.commit;
    row.level = to_text(job.request.level.value_or(Level::kQuick));
  }
  return rows;
}

std::vector<results::CheckRow> check_rows(const Job& job, const JobResults& found) {
  std::vector<results::CheckRow> rows = compile_rows(job, found);
  CaveatColumn column(found);
  for (const CaseResult& result : found.cases) {
    std::vector<Caveat> own;
    if (result.known != nullptr) own.push_back({CaveatKind::kKnownFailure, result.known->text()});
    if (result.exemption) own.push_back(*result.exemption);
    for (const std::string& note : result.outcome.notes) own.push_back({CaveatKind::kNote, note});
    rows.push_back(check_row(job, result));
    rows.back().caveats = column.cell(result.item, own);
  }
  for (const UntestedKernel& gap : found.untested.kernels) rows.push_back(untested_row(job, gap));
  add_job_gaps(job, found, rows);
  return rows;
}

std::vector<results::TimingRow> timing_rows(const JobResults& found) {
  std::vector<results::TimingRow> rows;
  CaveatColumn column(found);
  for (const TimedCase& timed : found.timed) {
    for (const results::TimingRow& row : timed.rows) rows.emplace_back(row).caveats = column.cell(timed.item);
  }
  std::ranges::stable_sort(rows, {}, [](const results::TimingRow& row) { return row.common.run; });
  return rows;
}

std::vector<verdict::SharedCaveat> shared_caveats(const Job& job, const JobResults& found) {
  verdict::CaveatCollector collector;
  const auto add = [&](const auto& rows) {
    for (const auto& row : rows) {
      const results::Common& of = row.common;
      for (const Caveat& caveat : results::parse_caveats(row.caveats))
        collector.add({of.backend, of.device, of.arch, "", of.op, of.variant}, caveat);
    }
  };
  add(check_rows(job, found));
  add(timing_rows(found));
  return collector.caveats();
}

}  // namespace kg::job
