// The selftest's findings, for a person and for a program.
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "selftest/selftest.hpp"
#include "support/json.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace kg::selftest {
namespace {

std::string_view twin_verdict(const Result& result) {
  if (!result.twin_fault().empty()) return "fail";
  return result.verdict() == "skipped" ? "skipped" : "pass";
}

std::string_view verdict_of(Exit code) {
  return code == Exit::kPassed ? "pass" : code == Exit::kFailed ? "fail" : "inconclusive";
}

Json bug_json(const Result& result) {
  Json devices = Json::array();
  for (const Sighting& sighting : result.sightings) {
    devices.push_back({{"device", sighting.device},
                       {"caught", sighting.caught},
                       {"check", sighting.check},
                       {"case", sighting.case_name},
                       {"reason", sighting.reason}});
  }
  return {{"name", result.bug->name},
          {"kind", result.bug->kind},
          {"result", result.verdict()},
          {"check", result.catcher() != nullptr ? result.catcher()->check : ""},
          {"reason", result.reason()},
          {"op", result.bug->op},
          {"mistake", result.bug->mistake},
          {"twin", twin_verdict(result)},
          {"twin_reason", result.twin_fault()},
          {"devices", devices}};
}

}  // namespace

std::string summary_text(const Findings& findings) {
  Table table({">kind", "bug", "op", "result", "by", "on", "twin"});
  std::map<std::string_view, int> counts;
  std::set<int> kinds;
  std::string notes;
  for (const Result& result : findings.results) {
    const Bug& bug = *result.bug;
    std::vector<std::string> catchers;
    for (const Sighting& sighting : result.sightings) {
      if (sighting.caught) catchers.push_back(sighting.device);
    }
    table.add({std::to_string(bug.kind), std::string(bug.name), std::string(bug.op),
               std::string(result.verdict()), catchers.empty() ? "" : result.catcher()->check,
               join(catchers, ", "), std::string(twin_verdict(result))});
    ++counts[result.verdict()];
    if (!catchers.empty() && bug.kind > 0) kinds.insert(bug.kind);
    if (catchers.empty())
      notes += fmt::format("{} {}: {}\n", result.verdict(), bug.name, printable(result.reason()));
    if (!result.twin_fault().empty())
      notes += fmt::format("the twin of {} fails {}\n", bug.name, printable(result.twin_fault()));
  }
  for (const std::string& backend : findings.unavailable)
    notes += fmt::format("unavailable: {}\n", printable(backend));
  return fmt::format("{}\n{}{}: {} caught, of {}; {} missed; {} skipped\n", table.text(), notes,
                     verdict_of(findings.exit_code()), counts["caught"],
                     counted(std::ssize(kinds), "numbered kind"), counts["missed"], counts["skipped"]);
}

std::string summary_json(const Findings& findings) {
  Json bugs = Json::array();
  for (const Result& result : findings.results) bugs.push_back(bug_json(result));
  return json_text(
      {{"verdict", verdict_of(findings.exit_code())}, {"unavailable", findings.unavailable}, {"bugs", bugs}});
}

}  // namespace kg::selftest
