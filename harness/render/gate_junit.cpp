#include "gate/wording.hpp"
#include "render/gate_output.hpp"
#include "support/text.hpp"
#include "table/encoding.hpp"

namespace kg::render {
namespace {

std::string attribute(std::string_view raw) {
  std::string text = printable(raw);
  table::repair_utf8(text);
  // XML forbids these two even as references.
  for (const std::string_view forbidden : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = text.find(forbidden); at != std::string::npos; at = text.find(forbidden, at)) {
      text.replace(at, forbidden.size(), "\uFFFD");
    }
  }
  std::string safe;
  for (const char c : text) {
    safe += c == '&'   ? "&amp;"
            : c == '<' ? "&lt;"
            : c == '>' ? "&gt;"
            : c == '"' ? "&quot;"
                       : std::string(1, c);
  }
  return safe;
}

class JunitSuite {
 public:
  /// A case with no verdict is an error, not a skip, which most viewers would show as green.
  enum class Result { kPassed, kFailure, kError, kSkipped };

  void add(std::string_view group, std::string_view name, Result result, std::string_view message) {
    constexpr const char* kElements[] = {"", "failure", "error", "skipped"};
    ++counts_[static_cast<int>(result)];
    body_ += fmt::format(R"(    <testcase classname="{}" name="{}")", attribute(group), attribute(name));
    body_ += result == Result::kPassed ? "/>\n"
                                       : fmt::format(">\n      <{} message=\"{}\"/>\n    </testcase>\n",
                                                     kElements[static_cast<int>(result)], attribute(message));
  }

  std::string text() const {
    const std::string totals =
        fmt::format(R"(name="kernelgate" tests="{}" failures="{}" errors="{}" skipped="{}")",
                    counts_[0] + counts_[1] + counts_[2] + counts_[3], counts_[1], counts_[2], counts_[3]);
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  "
        "</testsuite>\n</testsuites>\n",
        totals, body_);
  }

 private:
  std::string body_;
  std::int64_t counts_[4] = {};
};

}  // namespace

std::string to_junit(const gate::Comparison& outcome) {
  using Result = JunitSuite::Result;
  JunitSuite suite;
  for (const std::string& gap : outcome.failure_reasons()) suite.add("gate", gap, Result::kFailure, gap);
  for (const std::string& doubt : outcome.inconclusive_reasons)
    suite.add("gate", doubt, Result::kError, doubt);
  for (const gate::Finding& finding : outcome.findings) {
    const results::Series series = outcome.catalog->series(finding.series);
    const results::CheckDetail detail = outcome.catalog->detail(finding.detail);
    const Result result = finding.fails                                   ? Result::kFailure
                          : finding.state == gate::Finding::State::kFixed ? Result::kPassed
                                                                          : Result::kSkipped;
    suite.add(series.place(true), gate::case_title(series), result,
              fmt::format("{}: {}: {}{}{}", gate::state_of(finding), to_text(finding.status),
                          join(split(detail.reason, '\n'), "; "),
                          detail.replay.empty() ? "" : "; replay: ", detail.replay));
  }
  for (const gate::CostChange& change : outcome.costs.changes)
    suite.add("cost on " + change.after.common.arch, gate::case_title(change.after.series()),
              change.fails ? Result::kFailure : Result::kPassed, change.sentence());
  for (const gate::CaseComparison& result : outcome.cases) {
    if (result.is_finding) continue;
    const gate::CaseCells c = gate::cells_of(outcome, result);
    std::string message = c.verdict;
    if (!c.ratio.empty()) message += ", ratio " + c.ratio;
    if (!c.interval.empty()) message += fmt::format(" ({})", c.interval);
    if (!c.remark.empty()) message += ": " + c.remark;
    suite.add(c.place, c.name,
              result.fails()                                                            ? Result::kFailure
              : result.verdict() == gate::CaseVerdict::kInconclusive                    ? Result::kError
              : !result.accepted.empty() || result.verdict() == gate::CaseVerdict::kNew ? Result::kSkipped
                                                                                        : Result::kPassed,
              message);
  }
  return suite.text();
}

}  // namespace kg::render
