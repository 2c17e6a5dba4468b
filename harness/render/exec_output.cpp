#include "render/exec_output.hpp"

#include <nlohmann/json.hpp>

#include "support/json.hpp"
#include "support/text.hpp"
#include "verdict/verdict.hpp"

namespace kg::render {
namespace {

/// The names of a template library's kernels run to thousands of characters. The result files have them
/// whole.
std::string shortened_kernel_name(const std::string& name) {
  constexpr std::size_t kLongest = 100;
  return name.size() <= kLongest ? name : name.substr(0, std::min(name.find('<'), kLongest)) + "<...>";
}

/// What could not be run in a test is told with that test.
std::string kernel_paragraph(const flows::KernelRecord& kernel, bool is_in_tests) {
  const std::string name = printable(shortened_kernel_name(kernel.name));
  std::string text;
  for (const flows::EmulatorReport& finding : kernel.findings) {
    text += fmt::format("FAIL {}: {} at {} [{}]\n  {}\n", name, printable(finding.title),
                        printable(finding.where), printable(finding.kind), printable(finding.detail));
  }
  if (is_in_tests) return text;
  if (kernel.cause() != results::SkipCause::kNone)
    return fmt::format("not run: {}: {}\n", name, printable(kernel.reason()));
  if (kernel.findings.empty()) {
    for (const flows::EmulatorReport& refusal : kernel.refusals)
      text += fmt::format("note: {}: the program was told of a refused launch: {}\n", name,
                          printable(refusal.detail));
  }
  return text;
}

std::string waiver_lines(const flows::ExecResults& found) {
  std::set<std::size_t> used;
  for (const flows::KernelRecord& kernel : found.program.kernels)
    used.insert(kernel.waivers.begin(), kernel.waivers.end());
  std::string text;
  for (const std::size_t index : used)
    text += printable("waived: " + found.config.waivers.at(index).text()) + '\n';
  return text;
}

std::string test_lines(const flows::ExecResults& found) {
  std::string text;
  for (const std::string& reason : found.program.outside_tests.untested())
    text += printable("not run: " + reason) + '\n';
  for (const flows::KernelRecord* kernel : found.program.refused_in_tests())
    text += printable("not run: " + shortened_kernel_name(kernel->name) + ": " + kernel->reason()) + '\n';
  std::map<std::string, std::int64_t> counts;
  for (const flows::TestRecord& test : found.program.tests) {
    const results::Status status = test.status();
    ++counts[found.exemption_of(test) != nullptr       ? "exempt"
             : status == results::Status::kUnsupported ? "with no verdict"
             : status == results::Status::kSkipped     ? "skipped"
             : is_failure(status)                      ? "failed"
                                                       : "passed"];
  }
  std::vector<std::string> parts;
  for (const char* what : {"passed", "failed", "with no verdict", "exempt", "skipped"}) {
    if (counts.contains(what)) parts.push_back(fmt::format("{} {}", counts[what], what));
  }
  return text + "tests: " + join(parts, ", ") + '\n';
}

Json reports_json(const std::vector<flows::EmulatorReport>& reports) {
  Json list = Json::array();
  for (const flows::EmulatorReport& report : reports) {
    Json entry = report.kind.empty() ? Json::object() : Json{{"check", report.kind}, {"title", report.title}};
    entry.update({{"where", report.where}, {"detail", report.detail}});
    list.push_back(std::move(entry));
  }
  return list;
}

Json kernel_record_json(const flows::KernelRecord& kernel) {
  return {{"kernel", kernel.name},
          {"status", to_text(kernel.status())},
          {"reason", kernel.reason()},
          {"launches", kernel.started},
          {"findings", reports_json(kernel.findings)},
          {"unsupported", reports_json(kernel.unsupported)},
          {"refusals", reports_json(kernel.refusals)}};
}

}  // namespace

std::string summary_text(const flows::ExecResults& found) {
  std::string text;
  std::int64_t ran = 0, launches = 0, findings = 0;
  const bool has_tests = !found.program.tests.empty();
  for (const flows::KernelRecord* kernel : found.program.subjects()) {
    text += kernel_paragraph(*kernel, has_tests);
    ran += kernel->started > 0 ? 1 : 0;
    launches += kernel->started;
    findings += std::ssize(kernel->findings);
  }
  text += waiver_lines(found) + (has_tests ? test_lines(found) : "");
  if (!found.never_launched.empty()) {
    constexpr std::size_t kMostNamed = 8;
    std::vector<std::string> names = found.never_launched;
    if (names.size() > kMostNamed) {
      names.resize(kMostNamed);
      names.push_back(fmt::format("and {} more", found.never_launched.size() - kMostNamed));
    }
    text += printable("never launched: " + join(names, ", ")) + '\n';
  }
  if (has_tests ? found.command_failed() : found.command_code != 0)
    text += found.command_ending() +
            (found.command_failed() ? "\n" : ", after something that could not be run\n");
  if (found.program.kernels.empty())
    text += "no kernel ran: the command launched none through libamdhip64, libcudart or libcuda\n";
  for (const fs::path& file : found.files) text += fmt::format("results: {}\n", printable(file.string()));
  return text + fmt::format("{}: {} ran in {} {} on {} (emulated), with {}\n",
                            verdict::name_of(found.exit_code()), counted(ran, "kernel"), launches,
                            launches == 1 ? "launch" : "launches", found.device,
                            counted(findings, "finding"));
}

std::string summary_json(const flows::ExecResults& found) {
  Json kernels = Json::array(), files = Json::array();
  for (const flows::KernelRecord* kernel : found.program.subjects())
    kernels.push_back(kernel_record_json(*kernel));
  Json tests = Json::array();
  for (const flows::TestRecord& test : found.program.tests)
    tests.push_back({{"test", test.name}, {"status", to_text(test.status())}, {"reason", test.reason()}});
  for (const fs::path& file : found.files) files.push_back(file.string());
  return json_text({{"verdict", verdict::name_of(found.exit_code())},
                    {"device", found.device},
                    {"emulated", true},
                    {"command_exit_code", found.command_code},
                    {"kernels", kernels},
                    {"tests", tests},
                    {"never_launched", found.never_launched},
                    {"no_verdict", found.untested()},
                    {"files", files}});
}

}  // namespace kg::render
