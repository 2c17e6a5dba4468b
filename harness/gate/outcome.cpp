#include "gate/outcome.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "results/provenance.hpp"
#include "support/text.hpp"
#include "verdict/verdict.hpp"

namespace kg::gate {
namespace {

std::string missing_shards(const ShardSet& set) {
  constexpr int kListed = 10;
  std::vector<std::string> names;
  for (const int index : set.missing) {
    if (names.size() < kListed) names.push_back(fmt::format("{}/{}", index, set.count));
  }
  const std::string rest =
      set.missing_count > kListed ? fmt::format(" and {} more", set.missing_count - kListed) : "";
  return fmt::format("{} {}{}", set.missing_count == 1 ? "shard" : "shards", join(names, ", "), rest);
}

/// A sentence for each way in which the times were judged less sharply than usual.
std::vector<std::string> limits_of_the_rule(const std::vector<CaseComparison>& cases) {
  std::int64_t noisy = 0;
  std::int64_t on_unseen_card = 0;
  Bounds allowance{HUGE_VAL, 0};
  for (const CaseComparison& result : cases) {
    const Judgement& judged = result.judgement;
    if (judged.passed_as_noisy()) ++noisy;
    if (judged.card_allowance == 0) continue;
    ++on_unseen_card;
    allowance = {std::min(allowance.low, judged.card_allowance),
                 std::max(allowance.high, judged.card_allowance)};
  }
  std::vector<std::string> sentences;
  if (noisy > 0) {
    sentences.push_back(fmt::format("In {}, only a {:.0f}% slowdown is ruled out.",
                                    counted(noisy, "noisy case"), 100 * kNoisyCaseLimit));
  }
  if (on_unseen_card > 0) {
    const std::string least = fmt::format("{:.3g}%", 100 * allowance.low);
    const std::string most = fmt::format("{:.3g}%", 100 * allowance.high);
    sentences.push_back(
        fmt::format("{} ran on another card than the base's, where a change of up to {} counts as noise{}.",
                    counted(on_unseen_card, "case"), least,
                    most == least ? "" : fmt::format(" ({} in heavy work)", most)));
  }
  return sentences;
}

}  // namespace

std::string_view to_text(CaseVerdict verdict) {
  constexpr std::array kNames = {"slower", "missing", "inconclusive", "faster", "new", "same"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string_view to_text(Finding::State state) {
  constexpr std::array kNames = {"new", "existing", "fixed"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view to_text(KernelVerdict::State state) {
  constexpr std::array kNames = {"agrees", "differs", "blocked", "never_ran", "exempt", "unchanged"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view to_text(RequiredArch::State state) {
  constexpr std::array kNames = {"ok", "absent", "stale"};
  return kNames.at(static_cast<std::size_t>(state));
}

Comparison stopped_by(const Error& error) {
  Comparison outcome{.catalog = std::make_shared<results::Catalog>()};
  const std::string_view message = error.what();
  std::string sentence(message.substr(0, message.find_first_of(";\n")));
  if (sentence.ends_with(':')) sentence.pop_back();
  (error.code() == Exit::kFailed ? outcome.errors : outcome.inconclusive_reasons)
      .push_back("Stopped: " + sentence + '.');
  return outcome;
}

std::int64_t Comparison::count(CaseVerdict verdict) const {
  return std::count_if(cases.begin(), cases.end(),
                       [&](const CaseComparison& c) { return c.verdict() == verdict; });
}

int Comparison::runs_needed() const {
  int most = 0;
  for (const CaseComparison& c : cases) most = std::max(most, c.judgement.runs_needed);
  return most;
}

std::vector<std::string> Comparison::failure_reasons() const {
  std::vector<std::string> lines;
  for (const RequiredArch& arch : archs) {
    if (arch.state == RequiredArch::State::kAbsent) {
      lines.push_back(fmt::format("Required arch {} is absent: nothing ran on it.", arch.arch));
    } else if (arch.state == RequiredArch::State::kStale) {
      lines.push_back(fmt::format("Required arch {} is stale: its newest run is from {}.", arch.arch,
                                  results::date_text(arch.seconds.value_or(0))));
    }
  }
  for (const ShardSet& set : shards) {
    if (set.missing_count == 0) continue;
    lines.push_back(
        fmt::format("Missing {} on {}.", missing_shards(set), catalog->target(set.target).place(true)));
  }
  lines.insert(lines.end(), errors.begin(), errors.end());
  return lines;
}

Exit Comparison::exit() const {
  const bool failed = !failure_reasons().empty() || std::ranges::any_of(cases, &CaseComparison::fails) ||
                      std::ranges::any_of(findings, &Finding::fails) ||
                      std::ranges::any_of(costs.changes, &CostChange::fails);
  std::vector<std::string> untested = inconclusive_reasons;
  if (count(CaseVerdict::kInconclusive) > 0) untested.emplace_back("some times are inconclusive");
  return verdict::decide(failed, untested);
}

std::string_view Comparison::verdict() const { return verdict::name_of(exit()); }

std::string Comparison::summary() const {
  return std::string(trim(tally() + " " + join(inconclusive_reasons, " ")));
}

std::string Comparison::tally() const {
  std::vector<std::string> parts;
  const auto add = [&](std::int64_t number, std::string_view noun) {
    if (number > 0) parts.push_back(counted(number, noun));
  };
  const auto findings_that_are = [&](Finding::State state) {
    return std::count_if(findings.begin(), findings.end(),
                         [&](const Finding& f) { return f.state == state; });
  };
  const auto archs_that_are = [&](RequiredArch::State state) {
    return std::count_if(archs.begin(), archs.end(), [&](const RequiredArch& a) { return a.state == state; });
  };
  std::int64_t missing_shards = 0;
  for (const ShardSet& set : shards) missing_shards += set.missing_count;
  if (const auto quiet = std::ssize(archs) - archs_that_are(RequiredArch::State::kOk)) {
    parts.push_back(fmt::format("{} required {} absent or stale", quiet, quiet == 1 ? "arch" : "archs"));
  }
  add(missing_shards, "missing shard");
  add(std::ssize(errors), "error");
  add(findings_that_are(Finding::State::kNew), "new finding");
  add(findings_that_are(Finding::State::kExisting), "existing finding");
  add(findings_that_are(Finding::State::kFixed), "fixed finding");
  for (const CaseVerdict verdict : {CaseVerdict::kSlower, CaseVerdict::kMissing, CaseVerdict::kInconclusive,
                                    CaseVerdict::kFaster, CaseVerdict::kNew, CaseVerdict::kSame}) {
    std::int64_t listed = 0;
    std::int64_t accepted = 0;
    for (const CaseComparison& c : cases) {
      if (c.verdict() != verdict || c.is_finding) continue;
      ++listed;
      if (!c.accepted.empty()) ++accepted;
    }
    if (listed == 0) continue;
    parts.push_back(fmt::format("{} {}{}", listed, to_text(verdict),
                                accepted > 0 ? fmt::format(" ({} accepted)", accepted) : ""));
  }
  for (const std::string_view verdict : {"dearer", "wasteful", "cheaper"})
    add(std::ranges::count(costs.changes, verdict, &CostChange::verdict),
        fmt::format("{} estimate", verdict));
  if (costs.identical > 0) parts.push_back(counted(costs.identical, "case") + " with identical counts");
  if (checks_passed > 0) parts.push_back(counted(checks_passed, "check") + " passed");
  std::vector<std::string> sentences;
  if (!parts.empty()) sentences.push_back(join(parts, ", ") + ".");
  for (std::string& sentence : limits_of_the_rule(cases)) sentences.push_back(std::move(sentence));
  if (runs_needed() > 0) {
    sentences.push_back(fmt::format("About {} runs on each side are needed.", runs_needed()));
  }
  return join(sentences, " ");
}

}  // namespace kg::gate
