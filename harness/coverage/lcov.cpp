#include "coverage/lcov.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace kg::coverage {
namespace {

std::string record_of(const std::string& path, const FileCoverage& file) {
  std::string text = fmt::format("TN:\nSF:{}\n", printable(path));
  if (!file.digest.empty()) text += fmt::format("VER:{}\n", file.digest);
  CoveredShare functions, branches, lines;
  for (const auto& [name, function] : file.functions) text += fmt::format("FN:{},{}\n", function.line, name);
  for (const auto& [name, function] : file.functions) {
    text += fmt::format("FNDA:{:d},{}\n", function.ran, name);
    functions.add(function.ran);
  }
  text += fmt::format("FNF:{}\nFNH:{}\n", functions.total, functions.ran);
  for (const auto& [place, ran] : file.branches) {
    const auto [line, column] = place;
    text += fmt::format("BRDA:{},0,{},{}\n", line, column, ran ? "1" : file.lines.at(line) ? "0" : "-");
    branches.add(ran);
  }
  text += fmt::format("BRF:{}\nBRH:{}\n", branches.total, branches.ran);
  for (const auto& [line, ran] : file.lines) {
    text += fmt::format("DA:{},{:d}\n", line, ran);
    lines.add(ran);
  }
  return text + fmt::format("LF:{}\nLH:{}\nend_of_record\n", lines.total, lines.ran);
}

/// Returns false if the entry is not as `to_lcov` writes it. Totals, and kinds that are not known, are
/// ignored.
bool read_entry(std::string_view kind, const std::string& rest, FileCoverage& file) {
  if (kind == "VER") file.digest = rest;
  if (kind != "FN" && kind != "FNDA" && kind != "BRDA" && kind != "DA") return true;
  const std::vector<std::string> fields = split(rest, ',');
  if (fields.size() < (kind == "BRDA" ? 4 : 2)) return false;
  const std::int64_t first = parse_integer(fields[0]).value_or(-1);
  if (first < 0 || first > INT32_MAX) return false;
  const int line = static_cast<int>(first);
  const std::string name = rest.substr(fields[0].size() + 1);
  const auto number = [&](std::size_t field) { return parse_integer(fields[field]).value_or(0); };
  if (kind == "FN") file.functions[name].line = line;
  if (kind == "FNDA") file.functions[name].ran |= first > 0;
  if (kind == "DA") file.lines[line] |= number(1) > 0;
  if (kind == "BRDA") {
    file.branches[{line, static_cast<int>(number(2))}] |= number(3) > 0;
    file.lines.try_emplace(line);
  }
  return true;
}

}  // namespace

fs::path coverage_file(const fs::path& results, std::string_view run) {
  return results / fmt::format("coverage-{}.info", run);
}

std::string to_lcov(const SourceCoverage& coverage) {
  std::string text;
  for (const auto& [path, file] : coverage.files) text += record_of(path, file);
  return text;
}

SourceCoverage read_lcov(const fs::path& file) {
  SourceCoverage all;
  std::string source;
  int number = 0;
  for (const std::string& raw : split(read_file(file), '\n')) {
    ++number;
    const std::string_view line = trim(raw);
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string rest(line.substr(colon + 1));
    if (line.starts_with("SF:")) source = rest;
    if (!source.empty() && !read_entry(line.substr(0, colon), rest, all.files[source]))
      throw bad_input("{}, line {}: '{}' is not an entry of an lcov file", file.string(), number,
                      printable(line));
  }
  return all;
}

}  // namespace kg::coverage
