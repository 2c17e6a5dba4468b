#include "flows/exec/exec_rows.hpp"

#include "results/caveat.hpp"
#include "results/commit.hpp"
#include "results/provenance.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

using results::CheckRow;
using results::SkipCause;
using results::Status;

/// A path counts by its last part, so that the rows of two checkouts or build folders can be compared.
std::string case_of_command(std::vector<std::string> words) {
  for (std::string& word : words) {
    std::error_code ignored;
    const bool is_path = &word == &words.front() || fs::exists(word, ignored);
    if (is_path && fs::path(word).has_filename()) word = fs::path(word).filename();
  }
  return shell_line(words);
}

class ExecRows {
 public:
  ExecRows(const ExecRequest& request, const worker::DeviceInfo& device, const ExecResults& found)
      : found_(found),
        shared_{.common = {.run = results::new_run_label(),
                           .date = results::current_date(),
                           .commit = results::current_commit(),
                           .backend = to_text(Backend::kEmu),
                           .device = device.name,
                           .device_id = device.id,
                           .arch = device.arch,
                           .case_name = case_of_command(request.command)},
                .level = std::string(to_text(Level::kQuick)),
                .driver = device.driver,
                .caveats = results::caveat_cell({results::emulated_caveat()})},
        replay_(fmt::format("kernelgate exec --device {} -- {}", device.name, shell_line(request.command))) {}

  std::vector<CheckRow> all() {
    constexpr int kSignalCodes = 128;
    const ProgramRecord& program = found_.program;
    for (const KernelRecord* kernel : program.outside_tests.subjects()) {
      CheckRow& row = add(*kernel);
      // The gate lets a failure answer for the kernels that it kept from running, so there must be one.
      if (row.cause == SkipCause::kAfterFailure && !program.has_findings()) row.cause = SkipCause::kUnable;
    }
    for (const KernelRecord* kernel : program.refused_in_tests()) add(*kernel);
    // Only the program knows the right results, so the kernels' rows alone would let it fail unseen.
    if (found_.command_failed())
      add("(command)", found_.command_code > kSignalCodes ? Status::kCrash : Status::kFail,
          found_.command_ending())
          .check = "command";
    if (program.kernels.empty() && rows_.empty())
      add(results::kEveryOp, Status::kSkipped, kNoKernelRan).cause = SkipCause::kUntested;

    shared_.common.case_name = results::kCompileCase;
    for (const std::string& kernel : found_.never_launched)
      add(kernel, Status::kCompiledOnly, "nothing launched it");
    for (const TestRecord& test : program.tests) add_test(test);
    return std::move(rows_);
  }

 private:
  CheckRow& add(std::string_view op, Status status, const std::string& reason) {
    CheckRow& row = rows_.emplace_back(shared_);
    row.common.op = op;
    row.status = status;
    row.reason = reason;
    if (is_failure(status)) row.replay = replay_;
    return row;
  }

  CheckRow& add(const KernelRecord& kernel) {
    CheckRow& row = add(kernel.name, kernel.status(), kernel.reason());
    row.cause = kernel.cause();
    std::vector caveats = {results::emulated_caveat()};
    for (const std::size_t index : kernel.waivers)
      caveats.push_back({results::CaveatKind::kWaiver, found_.config.waivers.at(index).text()});
    row.caveats = results::caveat_cell(caveats);
    if (kernel.findings.empty()) return row;
    row.check = kernel.findings.front().kind;
    row.where = kernel.findings.front().where;
    return row;
  }

  /// Each kind of finding has a row, so that the gate sees a new one beside an old one. Template arguments
  /// are left out, since a change of tuning is no loss of coverage.
  void add_in_test(KernelRecord kernel, bool has_test_passed) {
    kernel.name = bare_name(kernel.name);
    std::set<std::string> kinds;
    for (const EmulatorReport& finding : std::exchange(kernel.findings, {})) {
      kernel.findings = {finding};
      if (kinds.insert(finding.kind).second) add(kernel).common.variant = finding.kind;
    }
    // A compared call of a host function may use a waiver, and has no launch of its own.
    if (kernel.started == 0 && !kernel.waivers.empty()) kernel.started = kernel.ended = 1;
    // A kernel passes only in a test that does, since nothing else looks at its results.
    if (has_test_passed && kernel.status() == Status::kPass) add(kernel);
  }

  void add_test(const TestRecord& test) {
    shared_.common.case_name = test.name;
    replay_ = fmt::format("pytest --kernelgate={} {}", found_.device, shell_quote(test.name));
    for (const KernelRecord* kernel : test.subjects()) add_in_test(*kernel, test.status() == Status::kPass);
    const bool fails_by_itself = test.outcome && is_failure(*test.outcome);
    CheckRow& row = !test.has_findings() ? add(kTestOp, test.status(), test.reason())
                    : fails_by_itself    ? add(kTestOp, *test.outcome, "it fails, and also has a finding")
                                         : add(kTestOp, Status::kSkipped, "it has a finding");
    if (is_failure(row.status)) row.check = "test";
    if (row.status == Status::kSkipped)
      row.cause = test.has_findings() ? SkipCause::kAfterFailure : SkipCause::kDeclared;
    if (row.status == Status::kUnsupported) row.cause = SkipCause::kUnable;
    if (const config::Exemption* exemption = found_.exemption_of(test)) {
      row.cause = SkipCause::kExempt;
      row.caveats = results::caveat_cell(
          {results::emulated_caveat(), {results::CaveatKind::kExempt, exemption->text()}});
    }
  }

  const ExecResults& found_;
  CheckRow shared_;
  std::string replay_;
  std::vector<CheckRow> rows_;
};

}  // namespace

std::vector<CheckRow> exec_rows(const ExecRequest& request, const worker::DeviceInfo& device,
                                const ExecResults& found) {
  return ExecRows(request, device, found).all();
}

}  // namespace kg::flows
