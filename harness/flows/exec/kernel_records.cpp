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

void add_once(std::vector<EmulatorReport>& reports, const EmulatorReport& report) {
  const auto same_cause = [&](const EmulatorReport& known) {
    return known.kind == report.kind && known.title == report.title && known.where == report.where;
  };
  if (std::ranges::none_of(reports, same_cause)) reports.push_back(report);
}

void OpenRecord::add(const std::vector<std::string>& fields) {
  const auto field = [&](std::size_t index) { return index + 2 < fields.size() ? fields[index + 2] : ""; };
  switch (static_cast<kg_emu_record>(fields[0][0])) {
    case KG_EMU_NAME:
      record.name = field(0);
      break;
    case KG_EMU_STARTED:
      ++record.started;
      break;
    case KG_EMU_ENDED:
      ++record.ended;
      break;
    case KG_EMU_FINDING:
      add_once(record.findings, {field(0), field(1), field(2), field(3)});
      break;
    case KG_EMU_UNSUPPORTED:
      add_once(record.unsupported, {.where = field(0), .detail = field(1)});
      break;
    case KG_EMU_REFUSED:
      add_once(record.refusals,
               unnoticed.emplace_back(EmulatorReport{.where = field(0), .detail = field(1)}));
      break;
    case KG_EMU_NOTICED:
      if (!unnoticed.empty()) unnoticed.pop_back();
      break;
  }
}

KernelRecord OpenRecord::close() {
  for (const EmulatorReport& refusal : unnoticed) {
    add_once(record.findings,
             {std::string(to_text(results::CheckKind::kLaunch)),
              "launch refused, and the program never read the error", refusal.where, refusal.detail});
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

ProgramRecord read_emulator_journal(std::string_view text) {
  std::deque<OpenRecord> records = {{{.name = kHostCodeName}}};
  std::map<std::string, OpenRecord*> by_id = {{"", &records.front()}};
  for (std::size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
    const std::vector<std::string> fields = split(text.substr(0, end), '\t');
    if (fields.size() < 2 || fields[0].empty()) continue;
    OpenRecord*& record = by_id[fields[1]];
    if (record == nullptr) record = &records.emplace_back();
    record->add(fields);
  }
  ProgramRecord program{.host = records.front().close()};
  records.pop_front();
  for (OpenRecord& record : records) program.kernels.push_back(record.close());
  return program;
}

}  // namespace kg::flows
