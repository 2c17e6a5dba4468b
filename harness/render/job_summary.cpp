#include "render/job_summary.hpp"

#include <algorithm>
#include <set>

#include "job/bound_advice.hpp"
#include "job/result_rows.hpp"
#include "measure/stopping_rule.hpp"
#include "render/build_output.hpp"
#include "render/cost_output.hpp"
#include "support/text.hpp"
#include "support/text_table.hpp"

namespace kg::render {
namespace {

using check::CaseOutcome;
using check::SkipCause;
using check::Status;

/// Each line indented and safe for a terminal.
std::string indented(const std::string& lines) {
  std::string text;
  for (const std::string& line : split(lines, '\n')) text += "  " + printable(line) + '\n';
  return text;
}

std::string section(const std::string& title, const std::vector<std::string>& lines) {
  return lines.empty() ? "" : title + ":\n" + indented(join(lines, "\n")) + '\n';
}

struct StatusCounts {
  std::int64_t passed = 0, failed = 0, known = 0, unsupported = 0, skipped = 0;
  double bound_used = -1;

  void add(const CaseOutcome& outcome) {
    const Status status = outcome.status;
    ++(status == Status::kPass           ? passed
       : results::is_failure(status)     ? failed
       : status == Status::kKnownFailure ? known
       : status == Status::kUnsupported  ? unsupported
                                         : skipped);
    bound_used = std::max(bound_used, outcome.bound_used);
  }
};

/// Calls `visit(target, kernel)` in the order in which they are shown.
template <class Visit>
void for_each_kernel(const job::Job& job, Visit visit) {
  for (const job::Target& target : job.fleet.targets) {
    for (const worker::KernelInfo& kernel : target.plugin.kernels) visit(target, kernel);
  }
}

std::string check_table(const job::Job& job, const job::JobResults& found) {
  std::map<const worker::KernelInfo*, StatusCounts> counts;
  for (const job::CaseResult& result : found.cases) counts[result.item.kernel].add(result.outcome);
  TextTable table(
      {"device", "op", ">passed", ">failed", ">known", ">unsupported", ">skipped", ">bound used"});
  for_each_kernel(job, [&](const job::Target& target, const worker::KernelInfo& kernel) {
    if (!counts.contains(&kernel)) return;
    const StatusCounts& own = counts[&kernel];
    const auto cell = [](std::int64_t count) { return count > 0 ? std::to_string(count) : "-"; };
    const std::string bound = own.bound_used >= 0 ? fmt::format("{:.0f}%", 100 * own.bound_used)
                              : own.passed > 0 && own.failed == 0 ? "exact"
                                                                  : "-";
    table.add({target.label, target.name_of(kernel) + (target.is_fallback(kernel) ? ", fallback" : ""),
               cell(own.passed), cell(own.failed), cell(own.known), cell(own.unsupported), cell(own.skipped),
               bound});
  });
  return table.empty() ? "" : table.text() + '\n';
}

std::string tuning_table(const job::JobResults& found) {
  TextTable table({"device", "op", "case", "chosen", ">time (us)", ">default (us)", "search"});
  for (const job::TunedCase& tuned : found.tuned) {
    std::vector<std::string> cells = {tuned.item.target->label,
                                      tuned.item.target->name_of(*tuned.item.kernel),
                                      tuned.item.name,
                                      "none",
                                      "-",
                                      "-"};
    std::int64_t tried = 0;
    for (const results::TuningRow& row : tuned.rows) {
      const std::string time = row.time_us ? fmt::format("{:.2f}", *row.time_us) : "-";
      if (row.chosen) cells[3] = row.config.empty() ? "(nothing to tune)" : row.config;
      if (row.chosen) cells[4] = time;
      if (row.is_default) cells[5] = time;
      tried += row.status != results::TuningStatus::kUntried ? 1 : 0;
    }
    cells.push_back(tuned.stored ? "stored" : fmt::format("{} of {}", tried, tuned.rows.size()));
    table.add(cells);
  }
  return table.empty() ? "" : table.text() + '\n';
}

std::string timing_table(const job::JobResults& found) {
  TextTable table(
      {"device", "op", "case", "config", "timer", ">time (us)", ">spread", ">GB/s", ">roofline", "note"});
  for (const job::TimedCase& timed : found.timed) {
    const results::TimingRow& row = timed.rows.front();
    const double time = timed.typical_us();
    std::vector<double> times;
    std::set<std::string> notes;
    for (const results::TimingRow& run : timed.rows) {
      times.push_back(run.time_us);
      for (const std::string& note : split(run.note, ';')) notes.emplace(trim(note));
    }
    if (const auto speed_up = timed.speed_up())
      notes.insert(fmt::format("{:.2f}x the baseline's speed", *speed_up));
    if (row.cache == "warm") notes.insert("warm cache");
    table.add(
        {timed.item.target->label, timed.item.target->name_of(*timed.item.kernel), timed.item.name,
         row.config, row.timer, fmt::format("{:.2f}", time),
         times.size() > 1 ? fmt::format("{:.2f}%", 100 * measure::relative_spread(times)) : "-",
         fmt::format("{:.1f}", 1e-3 * row.bytes.value_or(0) / time),
         row.roofline_pct ? fmt::format("{:.0f}%", row.roofline_pct.value_or(0) * row.time_us / time) : "-",
         join({notes.begin(), notes.end()}, "; ")});
  }
  return table.empty() ? "" : table.text() + '\n';
}

/// Lines of the form "WHAT on TARGETS: TEXT", with the targets that share a line joined. Texts with one
/// heading go under it.
class Remarks {
 public:
  void add(const job::Target& target, const worker::KernelInfo& kernel, const std::string& text) {
    const std::pair key(target.name_of(kernel), text);
    if (!labels_.contains(key)) order_.push_back(key);
    labels_[key].push_back(target.label);
  }

  std::vector<std::string> lines() const {
    std::vector<std::string> headings;
    std::map<std::string, std::vector<std::string>> texts;
    for (const auto& key : order_) {
      const std::string heading = fmt::format("{} on {}:", key.first, join(labels_.at(key), ", "));
      if (!texts.contains(heading)) headings.push_back(heading);
      texts[heading].push_back(key.second);
    }
    for (std::string& heading : headings) {
      const std::vector<std::string>& own = texts[heading];
      heading.append(own.size() > 1 ? "\n  " : " ").append(join(own, "\n  "));
    }
    return headings;
  }

 private:
  std::vector<std::pair<std::string, std::string>> order_;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> labels_;
};

std::vector<std::string> not_run(const job::Job& job, const job::JobResults& found) {
  constexpr std::size_t kReasonsShown = 5;
  std::map<const worker::KernelInfo*, std::map<std::string, std::int64_t>> reasons;
  for (const job::CaseResult& result : found.cases) {
    const Status status = result.outcome.status;
    if (result.outcome.cause == SkipCause::kNone || !result.item.target->unusable.empty()) continue;
    const std::string reason = result.outcome.reason();
    ++reasons[result.item.kernel][fmt::format("{}: {}",
                                              result.left_to_emulator   ? "left to the emulator"
                                              : status == Status::kPass ? "passed in part"
                                                                        : results::to_text(status),
                                              reason.substr(0, reason.find('\n')))];
  }
  Remarks remarks;
  for_each_kernel(job, [&](const job::Target& target, const worker::KernelInfo& kernel) {
    std::multimap<std::int64_t, std::string, std::greater<>> common_first;
    for (const auto& [reason, count] : reasons[&kernel]) common_first.emplace(count, reason);
    std::size_t shown = 0;
    for (const auto& [count, reason] : common_first) {
      if (shown++ < kReasonsShown) remarks.add(target, kernel, fmt::format("{} {}", count, reason));
    }
    if (shown > kReasonsShown)
      remarks.add(target, kernel, counted(shown - kReasonsShown, "more reason") + " in the check file");
  });
  std::vector<std::string> lines = remarks.lines();
  for (const job::Unavailable& plugin : job.fleet.unavailable) {
    if (!plugin.choice.named)
      lines.push_back(fmt::format("{}: {}", plugin.choice.name, plugin.plugin.unusable));
  }
  for (const job::Target& target : job.fleet.targets) {
    if (!target.unusable.empty() && !target.choice.named)
      lines.push_back(fmt::format("{}: {}", target.label, target.unusable));
  }
  return lines;
}

/// As for_each_kernel, for those with a case that was checked, tuned or timed.
template <class Visit>
void for_each_used_kernel(const job::Job& job, const job::JobResults& found, Visit visit) {
  std::set<const worker::KernelInfo*> used;
  for (const job::CaseResult& result : found.cases) used.insert(result.item.kernel);
  for (const job::TimedCase& timed : found.timed) used.insert(timed.item.kernel);
  for (const job::TunedCase& tuned : found.tuned) used.insert(tuned.item.kernel);
  for_each_kernel(job, [&](const job::Target& target, const worker::KernelInfo& kernel) {
    const auto is_its = [&](const cost::CaseCost& row) {
      return row.common.arch == target.device.arch && row.common.op == kernel.op;
    };
    if (used.contains(&kernel) || std::ranges::any_of(found.counted, is_its)) visit(target, kernel);
  });
}

std::vector<std::string> declared(const job::Job& job, const job::JobResults& found) {
  Remarks remarks;
  const auto still_caught = job::errors_still_caught(found);
  for_each_used_kernel(job, found, [&](const job::Target& target, const worker::KernelInfo& kernel) {
    std::vector<std::string> parts = kernel.declarations;
    if (still_caught.contains(&kernel)) parts.push_back("its bound " + still_caught.at(&kernel));
    if (!parts.empty()) remarks.add(target, kernel, join(parts, "; "));
  });
  return remarks.lines();
}

std::vector<std::string> known_failures(const job::Job& job, const job::JobResults& found) {
  std::vector<std::string> lines;
  for (const config::KnownFailure& known : job.request.selection.config.known_failures) {
    const auto count = std::count_if(found.cases.begin(), found.cases.end(),
                                     [&](const job::CaseResult& r) { return r.known == &known; });
    lines.push_back(fmt::format("{}/{} on {} {}: {} ({}; {})", known.op, known.case_name, known.backend,
                                known.arch, known.reason,
                                count > 0 ? counted(count, "case") : "no failure in this run", known.where));
  }
  return lines;
}

/// The caveats that no other section shows.
std::vector<std::string> further_caveats(const job::Job& job, const job::JobResults& found) {
  std::vector<std::string> lines;
  for (const verdict::SharedCaveat& shared : job::shared_caveats(job, found)) {
    const results::CaveatKind kind = shared.caveat.kind;
    using enum results::CaveatKind;
    if (kind == kExempt || kind == kUnusedWaiver || kind == kNote) lines.push_back(shared.sentence());
  }
  return lines;
}

std::vector<std::string> coverage_lines(const job::JobResults& found) {
  constexpr std::size_t kMostEntries = 12;
  std::vector<std::string> lines;
  if (found.searched_cases > 0) {
    lines.push_back(fmt::format("the search tried {}, of which {} failed or ran new code",
                                counted(found.searched_cases, "more case"),
                                std::ranges::count_if(found.cases, &job::CaseResult::is_searched)));
  }
  if (found.coverage.files.empty()) return lines;
  lines.push_back(found.coverage.shares());
  const std::vector<std::string> unrun = found.coverage.never_ran(kMostEntries);
  if (!unrun.empty()) lines.push_back("never ran:\n  " + join(unrun, "\n  "));
  return lines;
}

/// A line for each plugin with archs on which nothing ran: "hip gfx1030, as translated".
std::vector<std::string> compiled_only(const job::Job& job, const job::JobResults& found) {
  std::vector<std::string> lines;
  if (!job.request.compiled.build) return lines;
  bool has_gpu_code = false;
  for (const compile::Product& product : job.request.compiled.build->products) {
    const compile::PluginTarget& target = product.target;
    const bool only = product.status == compile::BuildStatus::kCompiledOnly;
    if (product.is_suite() || (!only && product.status != compile::BuildStatus::kBuilt)) continue;
    std::vector<std::string> archs = only && target.absent.empty() ? target.archs : target.absent;
    const auto emulated = std::erase_if(archs, [&](const std::string& arch) {
      const auto is_its = [&](const cost::CaseCost& row) {
        return row.common.arch == emulated_name(arch_of_device_for(arch));
      };
      return std::ranges::any_of(found.counted, is_its) ||
             std::ranges::any_of(found.cases, [&](const job::CaseResult& result) {
               const job::Target& ran = *result.item.target;
               return (ran.choice.path == product.library || ran.choice.path == product.twin) &&
                      ran.device.arch == emulated_name(arch_of_device_for(arch));
             });
    });
    if (archs.empty() && (emulated > 0 || !only)) continue;
    lines.push_back(fmt::format("{} {}{}", target.title(), join(archs, " "),
                                product.plan.translated ? ", as translated" : ""));
    has_gpu_code =
        has_gpu_code || (is_gpu(target.backend.value_or(Backend::kCpu)) && !product.library.empty());
  }
  if (has_gpu_code && !fs::exists(emulator_library())) {
    lines.emplace_back(
        "the emulator runs that code with no GPU; to have it, build kernelgate with -DKERNELGATE_EMU=ON");
  }
  return lines;
}

std::string failure_text(const job::Failure& failure) {
  const job::Item& item = failure.first.item;
  const CaseOutcome& outcome = failure.first.outcome;
  std::string text = printable(fmt::format("FAIL {}/{} on {}: {}", item.kernel->op, item.name,
                                           item.target->label, outcome.title)) +
                     '\n';
  text += indented(outcome.detail);
  if (item.target->has_siblings(*item.kernel)) text += indented("variant: " + item.kernel->variant);
  if (!outcome.config.empty()) text += indented("configuration: " + outcome.config);
  if (failure.cases.size() > 1)
    text += indented(counted(std::ssize(failure.cases) - 1, "more case") + " with this cause");
  if (failure.smallest != item.name) text += indented("smallest failing case: " + failure.smallest);
  return text + indented("replay: " + failure.replay) + '\n';
}

std::string verdict_line(const job::Job& job, const job::JobResults& found) {
  StatusCounts counts;
  for (const job::CaseResult& result : found.cases) counts.add(result.outcome);
  std::vector<std::string> parts;
  const auto add = [&](std::int64_t count, const char* what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, what));
  };
  add(counts.passed, "passed");
  add(counts.failed, "failed");
  add(std::ranges::count_if(compile_rows(job, found),
                            [](const results::CheckRow& row) { return results::is_failure(row.status); }),
      "not compiling");
  add(counts.known, "known to fail");
  const auto left = std::ranges::count_if(found.cases, [](const job::CaseResult& result) {
    return result.left_to_emulator && result.outcome.status == Status::kUnsupported;
  });
  add(left, "left to the emulator");
  add(counts.unsupported - left, "unsupported");
  add(counts.skipped, "skipped");
  add(std::ranges::count(found.counted, std::string(), &cost::CaseCost::reason), "counted");
  add(std::ssize(found.tuned), "tuned");
  add(std::ssize(found.timed), "timed");

  std::vector<std::string> caveats;
  std::vector<std::string> emulated;
  for_each_used_kernel(job, found, [&](const job::Target& target, const worker::KernelInfo&) {
    if (target.device.emulated() && std::ranges::count(emulated, target.device.code_arch()) == 0)
      emulated.push_back(target.device.code_arch());
    const std::string& note = target.plugin.note;
    if (!note.empty() && std::count(caveats.begin(), caveats.end(), note) == 0) caveats.push_back(note);
  });
  if (!emulated.empty()) caveats.push_back(join(emulated, ", ") + " emulated");
  const auto& targets = job.fleet.targets;
  const auto on_gpu = [](const job::Target& target) { return target.device.gpu && target.unusable.empty(); };
  if (!targets.empty() && std::none_of(targets.begin(), targets.end(), on_gpu))
    caveats.emplace_back("no GPU was used");
  if (const auto exempt =
          std::ranges::count_if(found.cases, [](const auto& c) { return c.exemption.has_value(); }))
    caveats.push_back(counted(exempt, "case") + " exempt");
  if (found.was_to_time && found.timed.empty()) caveats.emplace_back("nothing was timed");

  const Exit code = job.exit_code(found);
  return fmt::format("{}{}{}{}\n",
                     code == Exit::kPassed   ? "PASSED"
                     : code == Exit::kFailed ? "FAILED"
                                             : "NO VERDICT",
                     parts.empty() ? "" : ": ", join(parts, ", "),
                     caveats.empty() ? "" : printable(" (" + join(caveats, "; ") + ")"));
}

}  // namespace

std::string summary_text(const job::Job& job, const job::JobResults& found) {
  std::string text = check_table(job, found) +
                     (found.timed.empty() ? tuning_table(found) : timing_table(found)) +
                     cost_table(found.counted);
  text += section("Declared", declared(job, found)) + section("Not run", not_run(job, found)) +
          section("Known failures", known_failures(job, found)) +
          section("Caveats", further_caveats(job, found));
  text += section("Coverage", coverage_lines(found)) + section("Compiled only", compiled_only(job, found));
  text += section("Written", {found.files.begin(), found.files.end()});
  const std::string of_build = job.request.compiled.build ? findings(*job.request.compiled.build) : "";
  if (!of_build.empty()) text += of_build + '\n';
  for (const job::Failure& failure : found.failures) text += failure_text(failure);
  for (const config::KnownFailure* known : found.now_passing) {
    text +=
        printable(fmt::format("FAIL {}/{}: a known failure now passes", known->op, known->case_name)) + '\n';
    text += indented(fmt::format("remove its entry at {}, or give it the `level` at which it shows",
                                 known->where)) +
            '\n';
  }
  return text + section("No verdict", found.untested.all()) + verdict_line(job, found);
}

}  // namespace kg::render
