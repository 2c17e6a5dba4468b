#include "results/newest_build.hpp"

#include <gtest/gtest.h>

#include "made_up_commands.hpp"

namespace kg::gate::made_up {
namespace {

Comparison gate_newest(const std::string& base, const std::string& head) {
  const std::int64_t now = kStart + 10 * kDay;
  const results::ResultSet before = newest_builds(load(base), now);
  results::ResultSet after(before.catalog());
  after.load(table::Source(head, "head.csv"));
  return compare(before, without_targets_left_behind(newest_builds(std::move(after), now)), {});
}

TEST(NewestBuild, EachSideIsJudgedByItsNewerBuild) {
  for (const auto differs : {&Command::build, &Command::commit}) {
    const auto twice = [&](Command first, Command second) {
      first.*differs = "old";
      second.*differs = "new";
      second.at = kMinute;
      return second.run() + first.run();
    };
    const Command slow{.times = {{"a", 10.5}, {"b", 20}}};
    const Command wrong{.checks = {{"a", "fail"}, {"b", "pass"}}};
    const Command fewer{.checks = {{"b", "pass"}}};
    for (const Command& bad : {slow, wrong, fewer}) {
      EXPECT_EQ(gate_newest(Command().run(), twice({}, bad)).exit(), Exit::kFailed);
      EXPECT_EQ(gate_newest(Command().run(), twice(bad, {})).exit(), Exit::kPassed);
      EXPECT_EQ(gate_newest(twice(bad, {}), bad.run()).exit(), Exit::kFailed);
      EXPECT_EQ(gate_newest(twice({}, bad), bad.run()).exit(), Exit::kPassed);
    }
  }
}

TEST(NewestBuild, JobsOfOneBuildArePooled) {
  const Command first{.checks = {{"a", "fail"}, {"b", "pass"}}, .build = "x"};
  const Comparison outcome =
      gate_newest(Command().run(), first.run() + Command{.at = kDay, .build = "x"}.run());
  EXPECT_EQ(outcome.cases.back().head_runs, 10);
  EXPECT_EQ(outcome.exit(), Exit::kFailed);
}

TEST(NewestBuild, AnOlderCommitDoesNotStandInOnAnotherDevice) {
  const std::string both = Command{.commit = "old"}.run() + Command{.commit = "old", .arch = "gfx942"}.run();
  EXPECT_EQ(gate_newest(both, both + Command{.at = kMinute, .commit = "new"}.run()).exit(), Exit::kFailed);
}

TEST(NewestBuild, ADateInTheFutureDoesNotPickIt) {
  EXPECT_THROW(gate_newest(Command().run(),
                           Command{.at = 365 * kDay, .build = "x"}.run() + Command{.build = "y"}.run()),
               Error);
}

}  // namespace
}  // namespace kg::gate::made_up
