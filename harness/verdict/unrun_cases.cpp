#include "verdict/unrun_cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "support/emulation.hpp"
#include "support/text.hpp"
#include "verdict/caveats.hpp"

namespace kg::verdict {
namespace {

using results::SkipCause;
using results::Status;

enum class Hardware { kHost, kNvidia, kAmd };

bool is_simulated(const results::Series& series) { return parse_backend(series.backend) == Backend::kSim; }

/// Whose hardware a row speaks for. On the simulator the branch of the source says so, or else the wave
/// width.
Hardware hardware_of(const results::Series& series) {
  if (is_simulated(series)) {
    return series.variant.ends_with("@amd") || series.arch == "wave64" ? Hardware::kAmd : Hardware::kNvidia;
  }
  const std::string_view arch = plain_arch(series.arch);
  if (arch.starts_with("gfx")) return Hardware::kAmd;
  return arch.starts_with("sm_") ? Hardware::kNvidia : Hardware::kHost;
}

auto case_key(const CaseRow& row) {
  const results::Series& series = row.series;
  return std::tuple(hardware_of(series), series.op, config::without_branch(series.variant), series.case_name,
                    row.timed);
}

bool was_run(const CaseRow& row) {
  const bool ran =
      row.status == Status::kPass || row.status == Status::kKnownFailure || is_failure(row.status);
  return ran && row.cause != SkipCause::kUnable && row.cause != SkipCause::kExempt &&
         row.cause != SkipCause::kEmulated;
}

/// Whether one device's run of a case makes up for another's, of the same vendor. One wave width of the
/// simulator cannot stand in for the other, nor one emulated arch for another, which has other code. And the
/// emulator never counts as the hardware.
bool stands_in(const results::Series& ran, const results::Series& unable) {
  if (is_simulated(ran)) return false;
  if (is_simulated(unable)) return true;
  if (is_emulated_name(ran.arch)) return ran.arch == unable.arch;
  return !is_emulated_name(unable.arch) || ran.arch == plain_arch(unable.arch);
}

/// The cases of one kernel that no device ran.
struct UnrunKernel {
  const CaseRow* first = nullptr;
  std::set<std::string> places;
  std::set<std::string_view> cases;

  std::string text() const {
    const std::string_view reason = first->reason.substr(0, first->reason.find('\n'));
    return fmt::format("{} on {}: kernelgate could not {} {}, {}'{}' ({})", kernel_name(first->series),
                       join({places.begin(), places.end()}, ", "), first->timed ? "time" : "run",
                       counted(std::ssize(cases), "case"), cases.size() > 1 ? "such as " : "",
                       first->series.case_name, reason);
  }
};

}  // namespace

UnrunCases find_unrun_cases(const std::vector<CaseRow>& rows,
                            const std::vector<config::Exemption>& exemptions) {
  std::map<decltype(case_key(rows[0])), std::vector<const CaseRow*>> runs;
  for (const CaseRow& row : rows) {
    if (row.cause == SkipCause::kUnable) runs[case_key(row)];
  }
  for (const CaseRow& row : rows) {
    const auto wanted = runs.find(case_key(row));
    if (wanted != runs.end() && was_run(row)) wanted->second.push_back(&row);
  }

  UnrunCases found;
  std::map<std::pair<std::string, bool>, UnrunKernel> gaps;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const CaseRow& row = rows[index];
    const auto covers = [&](const CaseRow* other) { return stands_in(other->series, row.series); };
    if (row.cause != SkipCause::kUnable || std::ranges::any_of(runs.at(case_key(row)), covers)) continue;
    const auto exemption =
        std::ranges::find_if(exemptions, [&](const auto& entry) { return entry.matches(row.series); });
    if (exemption != exemptions.end()) {
      found.exempted.push_back({index, {results::CaveatKind::kExempt, exemption->text()}});
      continue;
    }
    UnrunKernel& gap =
        gaps.try_emplace({kernel_name(row.series), row.timed}, UnrunKernel{&row}).first->second;
    gap.places.insert(row.series.place());
    gap.cases.insert(row.series.case_name);
  }
  for (const auto& entry : gaps) found.untested.push_back(entry.second.text());
  return found;
}

}  // namespace kg::verdict
