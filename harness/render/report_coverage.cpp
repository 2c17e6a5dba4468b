#include "render/report_coverage.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "coverage/lcov.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "table/encoding.hpp"

namespace kg::render {
namespace {

/// A job's coverage lies beside the folders of its archs, wherever those have been put.
std::set<fs::path> latest_coverage_files(const ReportNights& nights) {
  const auto latest = nights.latest(nights.set().checks());
  std::set<fs::path> files;
  for (Id id = 0; id < nights.set().runs().size(); ++id) {
    const results::Run& run = nights.set().runs()[id];
    if (run.is_timed || nights.night(id) != latest[run.target] ||
        !results::is_unique_run_label(nights.label(id)))
      continue;
    const fs::path rows = fs::absolute(nights.catalog().text(run.origin.file));
    const fs::path file = coverage::coverage_file(rows.parent_path().parent_path(), nights.label(id));
    if (std::error_code ignored; fs::is_regular_file(file, ignored)) files.insert(file);
  }
  return files;
}

std::vector<std::string> source_lines(const fs::path& path, const std::string& digest) {
  if (std::error_code ignored; digest.empty() || !fs::is_regular_file(path, ignored)) return {};
  const std::string bytes = read_file(path);
  return hash_text(bytes) == digest ? split(table::decode(bytes, path.string()), '\n')
                                    : std::vector<std::string>();
}

}  // namespace

Json describe_coverage(const ReportNights& nights, bool shows_source) {
  coverage::SourceCoverage all;
  for (const fs::path& file : latest_coverage_files(nights)) all.add(coverage::read_lcov(file));
  Json files = Json::array();
  for (const auto& [path, file] : all.files) {
    Json branches = Json::array(), functions = Json::array();
    for (const auto& [place, ran] : file.branches) branches.push_back({place.first, ran});
    for (const auto& [name, function] : file.functions)
      functions.push_back({name, function.line, function.ran});
    files.push_back(
        {{"path", path},
         {"lines", file.lines},
         {"branches", branches},
         {"functions", functions},
         {"source", shows_source ? source_lines(path, file.digest) : std::vector<std::string>()}});
  }
  return files;
}

}  // namespace kg::render
