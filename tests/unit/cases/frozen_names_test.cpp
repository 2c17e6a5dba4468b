// A case's name is its key in stored results, and the gate fails a night that has lost one. So a later
// release may add cases, and must still generate each of these.
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <set>

#include "cases/generate.hpp"
#include "loader/locations.hpp"

namespace kg::cases {
namespace {

std::set<std::string> names_in(const loader::Suite& suite, const std::string& list) {
  const bool timed = list == "gpu" || list == "cpu";
  std::set<std::string> names;
  for (const Case& c : timed ? timed_cases(suite, list == "gpu") : generate(suite, parse_level(list)))
    names.insert(c.name());
  return names;
}

/// The file has a line "[OP LIST]" above the names of each list: a level, or those timed on a gpu or cpu.
TEST(FrozenNames, NoCaseOfABundledSuiteIsLost) {
  const loader::Plugin bundled = loader::load_plugin(loader::bundled_suites());
  std::map<std::string, const loader::Suite*> suites;
  for (const loader::Suite& suite : bundled.suites) suites[suite.op] = &suite;

  std::ifstream file(KERNELGATE_SOURCE_DIR "/tests/fixtures/cases/first-release.txt");
  std::string heading;
  std::set<std::string> names;
  int compared = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('[')) {
      heading = line;
      const std::size_t space = line.find(' ');
      names =
          names_in(*suites.at(line.substr(1, space - 1)), line.substr(space + 1, line.size() - space - 2));
    } else {
      EXPECT_TRUE(names.contains(line)) << heading << ' ' << line;
      ++compared;
    }
  }
  EXPECT_GT(compared, 3000);
}

}  // namespace
}  // namespace kg::cases
