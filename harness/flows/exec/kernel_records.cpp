#include "flows/exec/kernel_records.hpp"

#include <kernelgate/emu/journal.h>

#include <algorithm>
#include <deque>
#include <map>

#include "results/check_kind.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

/// The name of the results' row for what is no kernel's doing.
constexpr const char* kHostCodeName = "(host code)";

struct OpenRecord {
  void add(const std::vector<std::string>& fields);
  KernelRecord close();

  KernelRecord record;
  std::vector<EmulatorReport> unnoticed;
};

/// Gathers the records of one Activity.
class OpenActivity {
 public:
  void add(const std::string& kernel, const std::vector<std::string>& fields) {
    OpenRecord*& record = by_name_[kernel];
    if (record == nullptr) record = &records_.emplace_back(OpenRecord{{.name = kernel}});
    record->add(fields);
  }
  void close(Activity& activity) {
    for (OpenRecord& open : records_) {
      const bool is_host = open.record.name.empty();
      (is_host ? activity.host : activity.kernels.emplace_back()) = open.close();
    }
    activity.host.name = kHostCodeName;
  }

 private:
  std::deque<OpenRecord> records_;
  std::map<std::string, OpenRecord*> by_name_;
};

void add_once(std::vector<EmulatorReport>& reports, const EmulatorReport& report) {
  const auto same_cause = [&](const EmulatorReport& known) {
    return known.kind == report.kind && known.title == report.title && known.where == report.where &&
           known.callers == report.callers && (!report.where.empty() || known.detail == report.detail);
  };
  if (std::ranges::none_of(reports, same_cause)) reports.push_back(report);
}

void OpenRecord::add(const std::vector<std::string>& fields) {
  const auto field = [&](std::size_t index) { return index + 2 < fields.size() ? fields[index + 2] : ""; };
  switch (static_cast<kg_emu_record>(fields[0][0])) {
    case KG_EMU_STARTED:
      ++record.started;
      break;
    case KG_EMU_ENDED:
      ++record.ended;
      break;
    case KG_EMU_FINDING:
      add_once(record.findings, {field(0), field(1), field(2), field(4), field(3)});
      break;
    case KG_EMU_UNSUPPORTED:
    case KG_EMU_TOO_LARGE:
      add_once(record.unsupported, {.where = field(0), .detail = field(1)});
      break;
    case KG_EMU_REFUSED:
      add_once(record.refusals,
               unnoticed.emplace_back(EmulatorReport{.where = field(0), .detail = field(1)}));
      break;
    case KG_EMU_NOTICED:
      if (!unnoticed.empty()) unnoticed.pop_back();
      break;
    case KG_EMU_WAIVED:
      record.waivers.insert(parse_integer(field(0)).value_or(0));
      break;
    default:
      break;
  }
}

KernelRecord OpenRecord::close() {
  for (const EmulatorReport& refusal : unnoticed) {
    add_once(record.findings, {std::string(to_text(results::CheckKind::kLaunch)), KG_EMU_UNNOTICED_TITLE,
                               refusal.where, refusal.detail});
  }
  return std::move(record);
}

}  // namespace

results::SkipCause KernelRecord::cause() const {
  using results::SkipCause;
  if (!findings.empty()) return SkipCause::kNone;
  if (!unsupported.empty() || ended < started || (started == 0 && !refusals.empty()))
    return SkipCause::kUnable;
  return started == 0 ? SkipCause::kAfterFailure : SkipCause::kNone;
}

results::Status KernelRecord::status() const {
  using results::Status;
  if (!findings.empty()) return Status::kFail;
  if (!unsupported.empty()) return Status::kUnsupported;
  return cause() == results::SkipCause::kNone ? Status::kPass : Status::kSkipped;
}

std::string KernelRecord::reason() const {
  if (!findings.empty()) return findings.front().title + ": " + findings.front().detail;
  if (!unsupported.empty()) return unsupported.front().detail;
  if (ended < started) return "its process ended during a launch";
  if (started > 0) return "";
  if (!refusals.empty()) return refusals.front().detail;
  return "the device was stopped, or its process ended, before it could run";
}

std::vector<const KernelRecord*> Activity::subjects() const {
  std::vector<const KernelRecord*> all;
  if (host.cause() != results::SkipCause::kAfterFailure) all.push_back(&host);
  for (const KernelRecord& kernel : kernels) all.push_back(&kernel);
  return all;
}

bool Activity::has_findings() const {
  return std::ranges::any_of(subjects(), [](const KernelRecord* one) { return !one->findings.empty(); });
}

std::vector<std::string> Activity::untested() const {
  std::vector<std::string> reasons;
  for (const KernelRecord* kernel : subjects()) {
    if (kernel->cause() != results::SkipCause::kNone)
      reasons.push_back(kernel->name + ": " + kernel->reason());
  }
  return reasons;
}

results::Status TestRecord::status() const {
  using results::Status;
  if (has_findings()) return Status::kFail;
  // Its assertions may have failed for want of what could not be run.
  const auto is_unsupported = [](const KernelRecord* one) { return !one->unsupported.empty(); };
  return outcome && std::ranges::none_of(subjects(), is_unsupported) ? *outcome : Status::kUnsupported;
}

std::string TestRecord::reason() const {
  for (const auto list : {&KernelRecord::findings, &KernelRecord::unsupported}) {
    for (const KernelRecord* kernel : subjects()) {
      if (!(kernel->*list).empty()) return kernel->reason();
    }
  }
  return outcome ? outcome_reason : "its process ended before it did";
}

std::vector<const KernelRecord*> ProgramRecord::refused_in_tests() const {
  std::vector<const KernelRecord*> refused;
  for (const KernelRecord& kernel : kernels) {
    const bool is_in_tests = std::ranges::count(outside_tests.kernels, kernel.name, &KernelRecord::name) == 0;
    if (is_in_tests && kernel.started == 0 && !kernel.refusals.empty() && kernel.findings.empty())
      refused.push_back(&kernel);
  }
  return refused;
}

std::string bare_name(std::string name) {
  name.resize(std::min(name.find('<'), name.size()));
  return name.substr(name.rfind(':') + 1);
}

ProgramRecord read_emulator_journal(std::string_view text) {
  ProgramRecord program;
  std::map<std::string, std::pair<std::string, std::string>> names = {
      {"", {}}};  // The kernel and the test, by id.
  OpenActivity whole;
  std::map<std::string, OpenActivity> by_test;
  std::map<std::string, TestRecord> tests;
  for (std::size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
    std::vector<std::string> fields = split(text.substr(0, end), '\t');
    if (fields.size() < 2 || fields[0].empty()) continue;
    fields.resize(std::max<std::size_t>(fields.size(), 4));
    const char letter = fields[0][0];
    if (letter == KG_EMU_NAME) names[fields[1]] = {fields[2], fields[3]};
    if (letter == KG_EMU_DEFINED) program.defined.insert(fields[2]);
    if (letter == KG_EMU_SOURCE) program.sources.insert(fields[2]);
    if (letter == KG_EMU_TEST_FILE) program.test_files.insert(fields[2]);
    const auto& [kernel, test] = names[fields[1]];
    if (letter == KG_EMU_TESTED)
      tests[test] = {.outcome = results::parse_status(fields[2]), .outcome_reason = fields[3]};
    whole.add(kernel, fields);
    by_test[test].add(kernel, fields);
  }
  whole.close(program);
  by_test[""].close(program.outside_tests);
  for (auto& [name, open] : by_test) {
    if (name.empty()) continue;
    open.close(program.tests.emplace_back(std::move(tests[name])));
    program.tests.back().name = name;
  }
  return program;
}

}  // namespace kg::flows
