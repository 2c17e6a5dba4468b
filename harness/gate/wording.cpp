#include "gate/wording.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "support/text.hpp"

#include "support/text.hpp"

namespace kg::gate {
namespace {

std::string time_text(double us) {
  if (us == 0) return "";
  return us >= 1000 && us < 1e12 ? fmt::format("{:.0f}", us) : fmt::format("{:#.4g}", us);
}

std::string ratio_text(double ratio) {
  return ratio < 1000 ? fmt::format("{:.3f}", ratio) : fmt::format("{:.3g}", ratio);
}

}  // namespace

std::string percent_change(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

std::string case_title(const results::Series& series) {
  return series.variant.empty() ? series.name() : fmt::format("{} [{}]", series.name(), series.variant);
}

std::string place_and_timer(const results::Series& series) {
  return series.timer.empty() ? series.place(true) : fmt::format("{}, {}", series.place(true), series.timer);
}

CaseCells cells_of(const Comparison& outcome, const CaseComparison& result) {
  const results::Series series = outcome.catalog->series(result.series);
  const Judgement& judged = result.judgement;
  std::vector<std::string> remarks = phrases_of(result.differs);
  if (!result.reason.empty()) remarks.insert(remarks.begin(), result.reason);
  if (!result.accepted.empty()) remarks.push_back("accepted: " + result.accepted);
  return {std::string(to_text(result.verdict())),
          case_title(series),
          place_and_timer(series),
          time_text(result.base_us),
          time_text(result.head_us),
          result.compared() ? ratio_text(judged.ratio) : "",
          judged.high > 0 ? fmt::format("{} to {}", ratio_text(judged.low), ratio_text(judged.high)) : "",
          join(remarks, "; ")};
}

std::string state_of(const Finding& finding) {
  return std::string(finding.state == Finding::State::kExisting ? "already there" : to_text(finding.state));
}

std::vector<std::string> caveat_sentences(const Comparison& outcome) {
  std::vector<std::string> sentences;
  sentences.reserve(outcome.caveats.size());
  for (const verdict::SharedCaveat& caveat : outcome.caveats) sentences.push_back(caveat.sentence());
  return sentences;
}

std::vector<std::string> cost_sentences(const Comparison& outcome) {
  std::vector<std::string> sentences;
  std::set<std::string> told;
  for (const CostChange& change : outcome.costs.changes) {
    const results::Common& of = change.after.common;
    if (change.verdict() == "cheaper" || !told.insert(join({of.arch, of.op, of.variant}, "\n")).second)
      continue;
    sentences.push_back((change.fails ? "Fails: " : "") + change.sentence());
  }
  return sentences;
}

std::string kernel_tally(const Comparison& outcome) {
  // By state, for one kernel and for several.
  constexpr std::pair<const char*, const char*> kVerbs[] = {
      {"agrees", "agree"},
      {"differs", "differ"},
      {"is blocked", "are blocked"},
      {"changed and never ran", "changed and never ran"},
      {"is exempt", "are exempt"},
      {"is as in the base and was not run", "are as in the base and were not run"}};
  std::vector<std::string> parts;
  for (std::size_t state = 0; state < std::size(kVerbs); ++state) {
    const auto count =
        std::ranges::count(outcome.kernels, static_cast<KernelVerdict::State>(state), &KernelVerdict::state);
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {}", parts.empty() ? counted(count, "kernel") : std::to_string(count),
                                count == 1 ? kVerbs[state].first : kVerbs[state].second));
  }
  return parts.empty() ? "" : join(parts, ", ") + ".";
}

std::vector<std::string> kernel_sentences(const Comparison& outcome) {
  std::vector<std::string> sentences;
  std::map<std::string, std::int64_t> blocked;
  for (const KernelVerdict& one : outcome.kernels) {
    if (one.state == KernelVerdict::State::kDiffers)
      sentences.push_back(fmt::format("{} at {}:{} differs {}", one.kernel, one.file, one.line, one.reason));
    if (one.state == KernelVerdict::State::kBlocked) ++blocked[one.reason];
  }
  for (const auto& [reason, count] : blocked)
    sentences.push_back(fmt::format("{} blocked {}", counted(count, "kernel"), reason));
  return sentences;
}

}  // namespace kg::gate
