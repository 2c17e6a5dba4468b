#include "coverage/source_coverage.hpp"

#include <fmt/core.h>

#include "support/files.hpp"
#include "support/text.hpp"

namespace kg::coverage {
namespace {

/// Rounded down, so that only all of them is 100%.
std::string percent_of(CoveredShare share) {
  const std::int64_t thousandths = 1000 * share.ran / share.total;
  return fmt::format("{:g}%", static_cast<double>(thousandths) / 10);
}

/// "12-14, 20". A range goes on over lines that have no code.
std::string unrun_ranges(const std::map<int, bool>& lines) {
  std::vector<std::string> ranges;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (line->second) continue;
    const int first = line->first;
    while (std::next(line) != lines.end() && !std::next(line)->second) ++line;
    ranges.push_back(line->first == first ? std::to_string(first) : fmt::format("{}-{}", first, line->first));
  }
  return join(ranges, ", ");
}

/// Those of lines that did run.
std::string lines_with_unrun_branches(const FileCoverage& file) {
  std::vector<std::string> lines;
  for (const auto& [place, ran] : file.branches) {
    const std::string line = std::to_string(place.first);
    if (!ran && file.lines.at(place.first) && (lines.empty() || lines.back() != line)) lines.push_back(line);
  }
  return join(lines, ", ");
}

}  // namespace

void SourceCoverage::add(const SourceCoverage& more) {
  for (const auto& [path, theirs] : more.files) {
    FileCoverage& ours = files[path];
    if (ours.digest != theirs.digest) ours = {.digest = theirs.digest};
    for (const auto& [line, ran] : theirs.lines) ours.lines[line] |= ran;
    for (const auto& [place, ran] : theirs.branches) ours.branches[place] |= ran;
    for (const auto& [name, function] : theirs.functions)
      ours.functions.try_emplace(name, function).first->second.ran |= function.ran;
  }
}

CoveredShare SourceCoverage::lines() const {
  CoveredShare share;
  for (const auto& [path, file] : files) {
    for (const auto& [line, ran] : file.lines) share.add(ran);
  }
  return share;
}

CoveredShare SourceCoverage::branches() const {
  CoveredShare share;
  for (const auto& [path, file] : files) {
    for (const auto& [place, ran] : file.branches) share.add(ran);
  }
  return share;
}

CoveredShare SourceCoverage::functions() const {
  CoveredShare share;
  for (const auto& [path, file] : files) {
    for (const auto& [name, function] : file.functions) share.add(function.ran);
  }
  return share;
}

std::string SourceCoverage::shares() const {
  if (lines().total == 0) return "";
  std::vector<std::string> parts = {percent_of(lines()) + " of " + counted(lines().total, "line")};
  if (const CoveredShare own = branches(); own.total > 0)
    parts.push_back(fmt::format("{} of {} branch{}", percent_of(own), own.total, own.total == 1 ? "" : "es"));
  if (const CoveredShare own = functions(); own.total > 0)
    parts.push_back(fmt::format("{} of {}", own.ran, counted(own.total, "function")));
  return join(parts, ", ") + " ran";
}

std::vector<std::string> SourceCoverage::never_ran(std::size_t most) const {
  std::vector<std::string> entries, functions, branches;
  for (const auto& [path, file] : files) {
    const std::string name = fs::path(path).filename();
    if (const std::string ranges = unrun_ranges(file.lines); !ranges.empty())
      entries.push_back(fmt::format("{}:{}", name, ranges));
    if (const std::string lines = lines_with_unrun_branches(file); !lines.empty())
      branches.push_back(fmt::format("a branch of {}:{}", name, lines));
    for (const auto& [function, own] : file.functions) {
      if (!own.ran) functions.push_back(function);
    }
  }
  entries.insert(entries.end(), functions.begin(), functions.end());
  entries.insert(entries.end(), branches.begin(), branches.end());
  if (entries.size() <= most) return entries;
  entries[most] = fmt::format("and {} more", entries.size() - most);
  entries.resize(most + 1);
  return entries;
}

}  // namespace kg::coverage
