#include "flows/pr/approvals.hpp"

#include <cctype>

#include "gate/accepted.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

/// " on a b", from the patterns that narrow a rule.
std::string narrowed_to(std::vector<std::string> patterns) {
  std::erase_if(patterns, [](const std::string& pattern) { return pattern.empty() || pattern == "*"; });
  return patterns.empty() ? "" : " on " + join(patterns, " ");
}

std::string cases(const std::string& op, const std::string& pattern) {
  return fmt::format("{}/{}", op, pattern.empty() ? "*" : pattern);
}

std::set<std::string> rules_of(const config::Config& config) {
  std::set<std::string> rules;
  const config::GateSettings& gate = config.gate;
  if (gate.floor_pct) rules.insert(fmt::format("a floor of {}%", *gate.floor_pct));
  for (const config::FloorSetting& floor : gate.floors)
    rules.insert(fmt::format("a floor of {}% for {}", floor.floor_pct, floor.match));
  for (const std::string& arch : gate.required_archs) rules.insert("the required arch " + arch);
  if (gate.max_age_days != config::GateSettings().max_age_days)
    rules.insert(fmt::format("max_age_days = {}", gate.max_age_days));
  if (gate.card_spread_pct != config::kCardSpreadPct)
    rules.insert(fmt::format("card_spread_pct = {}", gate.card_spread_pct));
  if (gate.cost_pct != config::kCostPct) rules.insert(fmt::format("cost_pct = {}", gate.cost_pct));
  for (const std::string& arch : gate.cost_archs) rules.insert("the gate on costs for " + arch);
  if (!config.translate) rules.insert("translate = false");
  for (const Backend backend : config.backends) rules.insert("the backend " + to_text(backend));
  for (const config::KnownFailure& known : config.known_failures) {
    rules.insert(fmt::format("the known failure {}{}", known.text(),
                             known.checks.empty() ? "" : " of the check " + join(known.checks, " and ")));
  }
  for (const config::Exemption& exemption : config.exemptions)
    rules.insert("the exemption " + exemption.text());
  for (const config::Waiver& waiver : config.waivers) rules.insert("the waiver of " + waiver.text());
  if (gate.head_level != Level::kUnstated)
    rules.insert(fmt::format("head_level = {}", to_text(gate.head_level)));
  if (gate.accepted.empty()) return rules;
  for (const gate::Accepted& row : gate::read_accepted(table::Source(gate.accepted))) {
    rules.insert(fmt::format("the accepted {} of {}{} ({})",
                             row.slower_by ? fmt::format("slowdown by {:g}%", 100 * *row.slower_by) : "loss",
                             cases(row.op, row.case_name),
                             narrowed_to({row.backend, row.device, row.arch, row.timer, row.variant}),
                             row.reason));
  }
  return rules;
}

using Texts = std::map<std::string, std::string>;

Texts files_of(const ProjectVersion& version) {
  Texts texts;
  for (const auto& [path, text] : version.suite_files) texts["the suite's file " + path] = text;
  for (const std::string& define : version.suite_defines) texts["the suites' macro " + define];
  for (const fs::path& file : version.build.config.kept_cases) texts["the kept cases"] += read_file(file);
  for (const config::ShapesFile& shapes : version.build.config.shapes) {
    texts[fmt::format("the shapes that {} {}'s", shapes.replace ? "replace" : "add to", shapes.op)] +=
        read_file(shapes.file);
  }
  return texts;
}

std::vector<std::string> floor_order(const config::Config& config) {
  std::vector<std::string> matches;
  matches.reserve(config.gate.floors.size());
  for (const config::FloorSetting& floor : config.gate.floors) matches.push_back(floor.match);
  return matches;
}

/// Lines move, so a rejected one is known by its file, its text and what is wrong with it.
std::string identity_of(const translate::Remark& line) {
  const std::size_t colon = line.where.rfind(':');
  const fs::path file = line.where.substr(0, colon);
  const std::int64_t number = parse_integer(line.where.substr(colon + 1)).value_or(0);
  const std::vector<std::string> lines = split(read_file(file), '\n');
  std::string text = number > 0 && number <= std::ssize(lines) ? lines[number - 1] : "";
  text.erase(std::min(text.find("//"), text.size()));
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return join({file.filename(), text, line.what}, "\n");
}

/// Each with the number of lines so far that read like it.
std::vector<std::pair<translate::Remark, verdict::Concession>> rejected_lines_of(
    const ProjectVersion& version) {
  std::vector<std::pair<translate::Remark, verdict::Concession>> lines;
  std::map<std::string, double> counts;
  for (const translate::Remark& line : version.build.rejected()) {
    const std::string identity = identity_of(line);
    lines.push_back({line, {results::CaveatKind::kRejectedLine, identity, ++counts[identity]}});
  }
  return lines;
}

}  // namespace

std::vector<verdict::Concession> concessions_of(const ProjectVersion& version) {
  std::vector<verdict::Concession> all;
  for (const auto& entry : rejected_lines_of(version)) all.push_back(entry.second);
  for (const config::KnownFailure& known : version.build.config.known_failures)
    all.push_back({results::CaveatKind::kKnownFailure, known.scope() + "\n" + join(known.checks, " ")});
  for (const config::Exemption& exemption : version.build.config.exemptions)
    all.push_back({results::CaveatKind::kExempt, exemption.scope()});
  for (const config::Waiver& waiver : version.build.config.waivers)
    all.push_back({results::CaveatKind::kWaiver, waiver.kind + "\n" + waiver.kernel});
  return all;
}

std::vector<std::string> added_rejected_lines(const ProjectVersion& base, const ProjectVersion& head) {
  const std::vector<verdict::Concession> before = concessions_of(base);
  std::vector<std::string> sentences;
  for (const auto& [line, concession] : rejected_lines_of(head)) {
    if (!verdict::is_added(concession, before)) continue;
    sentences.push_back(fmt::format("Adds a line that ROCm rejects, at {}.", compile::shown(line.where)));
  }
  return sentences;
}

void list_changes(const std::set<std::string>& base, const std::set<std::string>& head,
                  std::vector<std::string>& sentences) {
  for (const std::string& rule : head) {
    if (!base.contains(rule)) sentences.push_back(fmt::format("Adds {}.", rule));
  }
  for (const std::string& rule : base) {
    if (!head.contains(rule)) sentences.push_back(fmt::format("Removes {}.", rule));
  }
}

std::vector<std::string> changed_rules(const ProjectVersion& base, const ProjectVersion& head) {
  std::vector<std::string> sentences;
  std::set<std::string> before = rules_of(base.build.config);
  std::set<std::string> after = rules_of(head.build.config);
  if (before == after && floor_order(base.build.config) != floor_order(head.build.config)) {
    sentences.emplace_back("Changes the order of the floors.");
  }
  const Texts old_files = files_of(base);
  for (const auto& [name, text] : old_files) before.insert(name);
  for (const auto& [name, text] : files_of(head)) {
    after.insert(name);
    if (old_files.contains(name) && old_files.at(name) != text)
      sentences.push_back(fmt::format("Changes {}.", name));
  }
  list_changes(before, after, sentences);
  return sentences;
}

}  // namespace kg::flows
