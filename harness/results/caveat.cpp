#include "results/caveat.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace kg::results {
namespace {

constexpr std::array<std::string_view, 14> kCaveatNames = {
    "translated", "replaced", "rejected_line", "waiver", "unused_waiver", "looser_bound", "still_caught",
    "convention", "note",     "known_failure", "exempt", "emulated",      "coverage",     "other"};

}  // namespace

std::string_view to_text(CaveatKind kind) { return kCaveatNames.at(static_cast<std::size_t>(kind)); }

std::optional<CaveatKind> parse_caveat_kind(std::string_view text) {
  const auto name = std::ranges::find(kCaveatNames, text);
  if (name == kCaveatNames.end()) return std::nullopt;
  return static_cast<CaveatKind>(name - kCaveatNames.begin());
}

std::string caveat_cell(const std::vector<Caveat>& caveats) {
  std::vector<std::string> lines;
  lines.reserve(caveats.size());
  for (const Caveat& caveat : caveats)
    lines.push_back(fmt::format("{}: {}", to_text(caveat.kind), join(split(caveat.text, '\n'), " ")));
  return join(lines, "\n");
}

std::vector<Caveat> parse_caveats(std::string_view cell) {
  std::vector<Caveat> caveats;
  for (const std::string& line : split(cell, '\n')) {
    const std::size_t colon = line.find(':');
    const std::optional<CaveatKind> kind = parse_caveat_kind(line.substr(0, colon));
    if (kind && colon != std::string::npos) {
      caveats.push_back({*kind, std::string(trim(line.substr(colon + 1)))});
    } else if (!trim(line).empty()) {
      caveats.push_back({CaveatKind::kOther, line});
    }
  }
  return caveats;
}

}  // namespace kg::results
