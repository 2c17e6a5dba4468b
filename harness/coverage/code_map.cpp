#include "coverage/code_map.hpp"

#include <algorithm>

#include "support/files.hpp"

namespace kg::coverage {

std::uint32_t CodeMap::place_number(const std::string& file, int line, int column) {
  const auto [number, is_new] = place_numbers_.try_emplace({line, column, file}, places_.size());
  if (is_new) places_.push_back({file, line, column});
  return number->second;
}

void CodeMap::learn(const CodeFunction& described, const std::vector<std::string>& files) {
  Function& function = functions_[described.id];
  function.name = described.name;
  function.pieces.clear();
  const auto add_to_piece = [&](std::uint32_t piece, std::uint32_t place) {
    const auto [point, is_new] = function.points.try_emplace(place, places_of_points_.size());
    if (is_new) places_of_points_.push_back(place);
    if (function.pieces.empty()) function.first_place = place;
    function.pieces.resize(std::max<std::size_t>(function.pieces.size(), piece + 1));
    function.pieces[piece].push_back(point->second);
  };
  for (const CodePlace& own : described.places) {
    const std::uint32_t place = place_number(files.at(own.file), own.line, own.column);
    places_[place].starts_branch |= own.starts_branch;
    add_to_piece(own.piece, place);
  }
  // Without its lines, the search can still tell that it was entered.
  if (described.places.empty()) add_to_piece(0, place_number("", 0, 0));
}

TracedPoints CodeMap::add(const CodeTrace& trace) {
  TracedPoints traced;
  std::vector<std::string> files;
  files.reserve(trace.files.size());
  // A relative path is of a file that was generated in a compiler's own folder.
  for (const fs::path file : trace.files) files.push_back(file.is_absolute() ? file.lexically_normal() : "");
  for (const CodeFunction& described : trace.functions) {
    traced.has_new_code = traced.has_new_code || !functions_.contains(described.id);
    learn(described, files);
  }
  for (const auto& [id, pieces] : trace.ran) {
    Function& function = functions_.at(id);
    function.ran = true;
    for (const std::uint32_t piece : pieces) {
      if (piece < function.pieces.size())
        std::ranges::copy(function.pieces[piece], std::back_inserter(traced.points));
    }
  }
  std::ranges::sort(traced.points);
  traced.points.erase(std::ranges::unique(traced.points).begin(), traced.points.end());
  for (const CodePoint point : traced.points) places_[place_of(point)].ran = true;
  return traced;
}

std::set<std::string> CodeMap::files_of(const std::set<CodePoint>& points) const {
  std::set<std::string> files;
  for (const CodePoint point : points) files.insert(places_[place_of(point)].file);
  files.erase("");
  return files;
}

std::map<std::string, std::set<int>> CodeMap::lines_of(const std::vector<CodePoint>& points) const {
  std::map<std::string, std::set<int>> lines;
  for (const CodePoint point : points)
    lines[places_[place_of(point)].file].insert(places_[place_of(point)].line);
  return lines;
}

SourceCoverage CodeMap::coverage(bool has_every_file) const {
  SourceCoverage all;
  for (const Place& place : places_) {
    FileCoverage& file = all.files[place.file];
    file.lines[place.line] |= place.ran;
    if (place.starts_branch) file.branches[{place.line, place.column}] = place.ran;
  }
  for (const auto& [id, function] : functions_) {
    if (function.name.empty()) continue;
    const Place& first = places_[function.first_place];
    FunctionCoverage& own = all.files[first.file].functions[function.name];
    own = {own.line == 0 ? first.line : std::min(own.line, first.line), own.ran || function.ran};
  }
  std::erase_if(all.files, [&](const auto& entry) {
    const auto has_run = [](const auto& line) { return line.second; };
    return entry.first.empty() || (!has_every_file && std::ranges::none_of(entry.second.lines, has_run));
  });
  return all;
}

}  // namespace kg::coverage
