#include <cctype>

#include "gate/wording.hpp"
#include "render/finding_groups.hpp"
#include "render/gate_output.hpp"
#include "support/text.hpp"
#include "table/encoding.hpp"

namespace kg::render {
namespace {

/// Text that stays text: no markup, link, mention or new table cell.
std::string escaped(std::string_view raw, std::size_t longest = 300) {
  const std::string text = printable(table::shortened(raw, longest));
  const auto is_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool starts_link = (c == ':' && text[at + 1] == '/') || (c == '.' && safe.ends_with("www"));
    if (c == '<' || c == '>' || c == '&') {
      safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
    } else if (c == '@' || c == '#' || starts_link) {
      safe += fmt::format("<code>{}</code>", c);  // GitHub finds these even behind a backslash.
    } else if (std::string_view("\\`*[]|~$").find(c) != std::string_view::npos ||
               (c == '_' && !(is_word(at - 1) && is_word(at + 1)))) {
      safe += {'\\', c};
    } else {
      safe += c;
    }
  }
  return safe;
}

/// Lines under a heading, as many as fit in a share of GitHub's 65,536 characters to a comment.
class CommentSection {
 public:
  CommentSection(std::string heading, std::size_t room) : heading_(std::move(heading)), room_(room) {}

  bool full() const { return left_out_ > 0 || shown_ == kMostLines; }
  void leave_out() { ++left_out_; }
  void add(const std::string& line) {
    if (full() || body_.size() + line.size() > room_) return leave_out();
    body_ += line + '\n';
    ++shown_;
  }
  std::string text() const {
    if (shown_ + left_out_ == 0) return "";
    return "\n" + heading_ + body_ + (left_out_ > 0 ? fmt::format("\nAnd {} more.\n", left_out_) : "");
  }

 private:
  static constexpr std::int64_t kMostLines = 30;
  std::string heading_;
  std::size_t room_;
  std::string body_;
  std::int64_t shown_ = 0;
  std::int64_t left_out_ = 0;
};

std::string list(std::string heading, const std::vector<std::string>& items) {
  CommentSection section(std::move(heading), 4'000);
  for (const std::string& item : items) section.add("- " + escaped(item, 600));
  return section.text();
}

std::string findings_table(const gate::Comparison& outcome) {
  CommentSection section("| Finding | Case | On | What | Replay |\n|---|---|---|---|---|\n", 20'000);
  for (const FindingGroup& group : group_findings(outcome)) {
    const gate::Finding& finding = *group.first;
    const results::Series series = outcome.catalog->series(finding.series);
    const results::CheckDetail detail = outcome.catalog->detail(finding.detail);
    const bool replays = !detail.replay.empty() && finding.state != gate::Finding::State::kFixed;
    section.add(fmt::format(
        "| {} | {} | {} | {}: {} | {} |", escaped(gate::state_of(finding)),
        escaped(gate::case_title(series)) + (group.size > 1 ? "; " + escaped(group.others()) : ""),
        escaped(series.place()), to_text(finding.status), escaped(join(split(detail.reason, '\n'), "; ")),
        replays ? "<code>" + escaped(detail.replay, 1000) + "</code>" : ""));
  }
  return section.text();
}

std::string cases_table(const gate::Comparison& outcome) {
  CommentSection section(
      "| Verdict | Case | On | Base µs | Head µs | Ratio | Interval | Remark "
      "|\n|---|---|---|--:|--:|--:|---|---|\n",
      20'000);
  for (const gate::CaseComparison& result : outcome.cases) {
    if ((result.verdict() >= gate::CaseVerdict::kNew && !result.judgement.passed_as_noisy()) ||
        result.is_finding)
      continue;
    if (section.full()) {
      section.leave_out();
      continue;
    }
    const gate::CaseCells c = gate::cells_of(outcome, result);
    section.add(fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} |",
                            result.fails() ? "**" + c.verdict + "**" : c.verdict, escaped(c.name),
                            escaped(c.place), c.base_us, c.head_us, c.ratio, c.interval, escaped(c.remark)));
  }
  return section.text();
}

}  // namespace

std::string to_markdown(const gate::Comparison& outcome) {
  const std::string tallies(trim(gate::kernel_tally(outcome) + " " + outcome.tally()));
  return fmt::format("### kernelgate: {}\n\n{}\n", outcome.verdict(), escaped(tallies, 800)) +
         list("**Dearer, by the emulator's counts**\n\n", gate::cost_sentences(outcome)) +
         list("**Kernels**\n\n", gate::kernel_sentences(outcome)) + list("", outcome.failure_reasons()) +
         list("**No verdict**\n\n", outcome.inconclusive_reasons) + findings_table(outcome) +
         cases_table(outcome) + list("**Caveats**\n\n", gate::caveat_sentences(outcome)) +
         list("**For approval**\n\n", outcome.to_approve) + list("**Notes**\n\n", outcome.notes);
}

}  // namespace kg::render
