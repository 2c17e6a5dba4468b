#include "render/port_output.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "support/json.hpp"
#include "support/text.hpp"
#include "support/text_table.hpp"
#include "table/encoding.hpp"
#include "verdict/verdict.hpp"

namespace kg::render {
namespace {

using flows::PortedKernel;
using flows::PortResults;

std::string port_section(const std::string& heading, std::vector<std::string> entries, std::size_t most) {
  if (entries.empty()) return "";
  if (entries.size() > most) {
    const std::size_t rest = entries.size() - most;
    entries.resize(most);
    entries.push_back(fmt::format("and {} more; --json lists them all", rest));
  }
  std::string text = heading + ":\n";
  for (const std::string& entry : entries) {
    constexpr std::size_t kLongest = 240;
    for (const std::string& line : split(entry, '\n'))
      text += "  " + printable(table::shortened(line, kLongest)) + '\n';
  }
  return text + '\n';
}

std::string state_table(const PortResults& port) {
  TextTable table({"arch", ">kernels", ">passes", ">fails", ">compiles", ">blocked"});
  for (const std::string& arch : port.archs) {
    std::vector<std::string> cells = {
        arch, std::to_string(std::ranges::count(port.kernels, arch, &PortedKernel::arch))};
    for (const PortedKernel::State state : {PortedKernel::State::kPasses, PortedKernel::State::kFails,
                                            PortedKernel::State::kCompiles, PortedKernel::State::kBlocked})
      cells.push_back(std::to_string(std::ranges::count_if(
          port.kernels, [&](const PortedKernel& one) { return one.arch == arch && one.state == state; })));
    table.add(cells);
  }
  return table.empty() ? "" : table.text() + '\n';
}

/// Lines of one file that block alike share an entry.
std::vector<std::string> blocker_entries(const PortResults& port) {
  const auto kind_of = [](const flows::PortBlocker& one) {
    return std::tie(one.kernels, one.remark.file, one.archs, one.remark.what);
  };
  std::vector<std::string> entries;
  for (const flows::PortBlocker& one : port.blockers) {
    if (&*std::ranges::find(port.blockers, kind_of(one), kind_of) != &one) continue;
    std::string places = port.place(one.remark.file, one.remark.line);
    for (const flows::PortBlocker& other : port.blockers) {
      if (&other != &one && kind_of(other) == kind_of(one)) places += fmt::format(", {}", other.remark.line);
    }
    entries.push_back(fmt::format("{} on {}: {}\n  {}{}", counted(one.kernels, "kernel"),
                                  join({one.archs.begin(), one.archs.end()}, ", "), places, one.remark.what,
                                  one.counterpart.empty() ? "" : "\n  on AMD: " + one.counterpart));
  }
  return entries;
}

/// Each flag once, with its archs.
std::map<flows::PortFlag, std::set<std::string>> flags_of(const PortResults& port) {
  std::map<flows::PortFlag, std::set<std::string>> flags;
  for (const PortedKernel& kernel : port.kernels) {
    for (const flows::PortFlag& flag : kernel.flags) flags[flag].insert(kernel.arch);
  }
  return flags;
}

std::string flag_sections(const PortResults& port) {
  constexpr std::size_t kMostFlags = 10;
  constexpr std::pair<const char*, const char*> kHeadings[] = {{"trap", "Traps"},
                                                               {"fallback", "Fallbacks"},
                                                               {"rejected", "Compiles only as translated"},
                                                               {"lanes", "Lines that assume 32 lanes"},
                                                               {"spills", "Spills"}};
  std::map<std::string, std::vector<std::string>> entries;
  for (const auto& [flag, archs] : flags_of(port))
    entries[flag.kind].push_back(fmt::format("{}: {}, on {}", port.place(flag.remark.file, flag.remark.line),
                                             flag.remark.what, join({archs.begin(), archs.end()}, ", ")));
  std::string text;
  for (const auto& [kind, heading] : kHeadings) text += port_section(heading, entries[kind], kMostFlags);
  return text;
}

}  // namespace

std::string summary_text(const PortResults& port) {
  constexpr std::size_t kMostEntries = 20;
  std::vector<std::string> failures, unbuilt;
  for (const PortedKernel& one : port.kernels) {
    if (one.state == PortedKernel::State::kFails)
      failures.push_back(
          fmt::format("{} at {}, on {}: {}", one.name, port.place(one.file, one.line), one.arch, one.reason));
    if (one.state == PortedKernel::State::kBlocked && one.blockers.empty())
      unbuilt.push_back(fmt::format("{} on {}: {}", one.name, one.arch, one.reason));
  }
  const Exit code = port.exit_code();
  const auto count = [&](PortedKernel::State state) {
    return std::ranges::count(port.kernels, state, &PortedKernel::state);
  };
  return state_table(port) +
         port_section("Blockers, by how many kernels each holds up", blocker_entries(port), kMostEntries) +
         port_section("Not built", unbuilt, kMostEntries) + port_section("Failures", failures, kMostEntries) +
         flag_sections(port) + port_section("Notes", port.notes, kMostEntries) +
         port_section("Written", {port.files.begin(), port.files.end()}, SIZE_MAX) +
         port_section("No verdict", port.untested, kMostEntries) +
         fmt::format("{}: {} passing, {} failing, {} never run, {} blocked (no GPU was used)\n",
                     code == Exit::kPassed   ? "PASSED"
                     : code == Exit::kFailed ? "FAILED"
                                             : "NO VERDICT",
                     count(PortedKernel::State::kPasses), count(PortedKernel::State::kFails),
                     count(PortedKernel::State::kCompiles), count(PortedKernel::State::kBlocked));
}

std::string summary_json(const PortResults& port) {
  const auto at_line = [&](const library::LineRemark& remark) {
    return Json{{"file", port.path_of(remark.file)}, {"line", remark.line}, {"reason", remark.what}};
  };
  Json kernels = Json::array(), blockers = Json::array();
  for (const PortedKernel& one : port.kernels) {
    Json lines = Json::array(), flags = Json::array();
    for (const library::LineRemark& line : one.blockers) lines.push_back(at_line(line));
    for (const flows::PortFlag& flag : one.flags)
      flags.emplace_back(at_line(flag.remark))["kind"] = flag.kind;
    kernels.push_back({{"kernel", one.name},
                       {"file", port.path_of(one.file)},
                       {"line", one.line},
                       {"arch", one.arch},
                       {"state", to_text(one.state)},
                       {"reason", one.reason},
                       {"blockers", lines},
                       {"flags", flags}});
  }
  for (const flows::PortBlocker& one : port.blockers)
    blockers.emplace_back(at_line(one.remark))
        .update({{"kernels", one.kernels}, {"archs", one.archs}, {"counterpart", one.counterpart}});
  return json_text({{"verdict", verdict::name_of(port.exit_code())},
                    {"no_verdict", port.untested},
                    {"notes", port.notes},
                    {"files", std::vector<std::string>(port.files.begin(), port.files.end())},
                    {"blockers", blockers},
                    {"kernels", kernels}});
}

std::vector<gate::Annotation> annotations_of(const PortResults& port) {
  std::vector<gate::Annotation> all;
  const auto add = [&](const fs::path& file, int line, const std::string& rule, const std::string& message,
                       bool is_error) {
    if (!file.empty() && fs::path(port.path_of(file)).is_relative())
      all.push_back({port.path_of(file), line, rule, message, is_error});
  };
  for (const flows::PortBlocker& one : port.blockers)
    add(one.remark.file, one.remark.line, "blocked",
        fmt::format("It holds up {}: {}{}", counted(one.kernels, "kernel"), one.remark.what,
                    one.counterpart.empty() ? "" : ". On AMD: " + one.counterpart),
        true);
  for (const PortedKernel& one : port.kernels) {
    if (one.state == PortedKernel::State::kFails)
      add(one.file, one.line, "differs", fmt::format("On {}: {}", one.arch, one.reason), true);
  }
  for (const auto& [flag, archs] : flags_of(port))
    add(flag.remark.file, flag.remark.line, flag.kind,
        fmt::format("On {}: {}", join({archs.begin(), archs.end()}, ", "), flag.remark.what), false);
  return all;
}

}  // namespace kg::render
