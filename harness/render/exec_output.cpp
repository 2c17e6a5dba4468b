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

std::string kernel_paragraph(const flows::KernelRecord& kernel) {
  const std::string name = printable(shortened_kernel_name(kernel.name));
  std::string text;
  for (const flows::EmulatorReport& finding : kernel.findings) {
    text += fmt::format("FAIL {}: {} at {} [{}]\n  {}\n", name, printable(finding.title),
                        printable(finding.where), printable(finding.kind), printable(finding.detail));
  }
  if (kernel.cause() != results::SkipCause::kNone)
    return fmt::format("not run: {}: {}\n", name, printable(kernel.reason()));
  if (kernel.findings.empty()) {
    for (const flows::EmulatorReport& refusal : kernel.refusals)
      text += fmt::format("note: {}: the program was told of a refused launch: {}\n", name,
                          printable(refusal.detail));
  }
  return text;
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
  for (const flows::KernelRecord* kernel : found.subjects()) {
    text += kernel_paragraph(*kernel);
    ran += kernel->started > 0 ? 1 : 0;
    launches += kernel->started;
    findings += std::ssize(kernel->findings);
  }
  if (found.command_code != 0)
    text += found.command_ending() +
            (found.command_failed() ? "\n" : ", after something that could not be run\n");
  if (found.program.kernels.empty()) text += "no kernel ran: the command launched none through libamdhip64\n";
  for (const fs::path& file : found.files) text += fmt::format("results: {}\n", printable(file.string()));
  return text + fmt::format("{}: {} ran in {} {} on {} (emulated), with {}\n",
                            verdict::name_of(found.exit_code()), counted(ran, "kernel"), launches,
                            launches == 1 ? "launch" : "launches", found.device,
                            counted(findings, "finding"));
}

std::string summary_json(const flows::ExecResults& found) {
  Json kernels = Json::array(), files = Json::array();
  for (const flows::KernelRecord* kernel : found.subjects()) kernels.push_back(kernel_record_json(*kernel));
  for (const fs::path& file : found.files) files.push_back(file.string());
  return json_text({{"verdict", verdict::name_of(found.exit_code())},
                    {"device", found.device},
                    {"emulated", true},
                    {"command_exit_code", found.command_code},
                    {"kernels", kernels},
                    {"no_verdict", found.untested()},
                    {"files", files}});
}

}  // namespace kg::render
