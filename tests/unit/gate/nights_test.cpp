#include <gtest/gtest.h>

#include "made_up_commands.hpp"
#include "render/gate_output.hpp"

namespace kg::gate::made_up {
namespace {

using results::Decision;

/// A folder that grows, with what has been decided about it.
struct Folder {
  std::string text;
  std::vector<Decision> decisions;
  Policy policy;
  int nights = 0;

  Comparison gate() const { return gate_latest(load(text), policy, decisions); }
  Exit add(const std::string& more) {
    text += more;
    return gate().exit();
  }
  Exit night(Command command = {}) {
    command.at = kDay * nights++;
    return add(command.run());
  }
  Exit night(double time_of_a, const std::string& card = "card") {
    return night({.times = {{"a", time_of_a}, {"b", 20}}, .card = card});
  }
  std::size_t record(const std::vector<Decision>& more) {
    for (const Decision& decision : more) decisions.emplace_back(decision).reason = "it is meant";
    return more.size();
  }
  std::size_t accept() { return record(judge_nights(load(text), policy, decisions).acceptable); }
  std::size_t retire(const std::string& arch) {
    return record(retirements(load(text), {.archs = {arch}}, decisions));
  }
  bool says(const std::string& words) const {
    return render::to_terminal(gate()).find(words) != std::string::npos;
  }
};

Folder settled() {
  Folder folder;
  EXPECT_EQ(folder.night(), Exit::kNoVerdict);
  for (int night = 0; night < 3; ++night) EXPECT_EQ(folder.night(), Exit::kPassed);
  return folder;
}

TEST(TimeLevel, ASlowdownFailsUntilItIsUndone) {
  Folder folder = settled();
  for (int night = 0; night < 6; ++night) EXPECT_EQ(folder.night(10.3), Exit::kFailed);
  EXPECT_TRUE(folder.says("since 2023-11-18"));
  EXPECT_EQ(folder.night(10), Exit::kPassed);
}

TEST(TimeLevel, ASlowdownOnTheSecondNightDoesNotJoinTheLevel) {
  Folder folder;
  folder.night(10);
  for (int night = 0; night < 5; ++night) EXPECT_EQ(folder.night(10.2), Exit::kFailed);
}

TEST(TimeLevel, CreepAddsUp) {
  Folder folder = settled();
  for (int night = 1; night <= 8; ++night)
    EXPECT_EQ(folder.night(10 * std::pow(1.003, night)), night < 4 ? Exit::kPassed : Exit::kFailed) << night;
}

TEST(TimeLevel, ASpeedUpLowersItOnlyOnceItHasHeldForThreeNights) {
  Folder folder = settled();
  for (const double time : {8., 8., 10., 8., 8., 10., 5., 8., 8., 8.})
    EXPECT_EQ(folder.night(time), Exit::kPassed);
  EXPECT_EQ(folder.night(8.3), Exit::kFailed);
  EXPECT_EQ(folder.night(10), Exit::kFailed);
}

TEST(TimeLevel, AcceptingMovesItAndExcusesNothingLater) {
  Folder folder = settled();
  folder.night(11);
  ASSERT_EQ(folder.accept(), 1U);
  EXPECT_EQ(folder.gate().exit(), Exit::kPassed);
  EXPECT_EQ(folder.gate().cases.at(0).accepted, "it is meant");
  EXPECT_EQ(folder.accept(), 0U);
  // Another card joins the accepted night, and is slower still.
  EXPECT_EQ(Folder(folder).add(
                Command{.at = 4 * kDay + 600, .times = {{"a", 13}, {"b", 20}}, .card = "other"}.run()),
            Exit::kFailed);
  EXPECT_EQ(folder.night(11), Exit::kPassed);
  EXPECT_TRUE(folder.says("Accepted 1 slower case, such as op/a: it is meant"));
  EXPECT_EQ(folder.night(11.3), Exit::kFailed);
  EXPECT_EQ(folder.night({.times = {{"a", 11}, {"b", 21}}}), Exit::kFailed);
}

TEST(TimeLevel, AcceptingNeverExcusesAWrongResult) {
  Folder folder = settled();
  const Command wrong{.times = {{"b", 25}}, .checks = {{"a", "fail"}, {"b", "pass"}}};
  folder.night(wrong);
  EXPECT_EQ(folder.accept(), 1U);
  EXPECT_EQ(folder.gate().exit(), Exit::kFailed);
  EXPECT_EQ(folder.night(wrong), Exit::kFailed);
  EXPECT_EQ(folder.gate().findings.at(0).state, Finding::State::kExisting);
  EXPECT_EQ(folder.night({.times = {{"b", 25}}, .checks = {{"b", "pass"}}}), Exit::kFailed);
}

TEST(TimeLevel, LostCoverageFailsUntilItIsBackOrAccepted) {
  for (const Command& less :
       {Command{.times = {{"b", 20}}}, Command{.checks = {{"b", "pass"}}},
        Command{.checks = {{"a", "unsupported"}, {"b", "pass"}}},
        Command{.checks = {{"a", "known_failure"}, {"b", "pass"}}}, Command{.fallback = true}}) {
    Folder folder = settled();
    for (int night = 0; night < 4; ++night) EXPECT_EQ(folder.night(less), Exit::kFailed);
    EXPECT_EQ(Folder(folder).night(), Exit::kPassed);
    EXPECT_GT(folder.accept(), 0U);
    EXPECT_EQ(folder.gate().exit(), Exit::kPassed) << render::to_terminal(folder.gate());
    EXPECT_EQ(folder.night(less), Exit::kPassed);
    EXPECT_TRUE(folder.says("it is meant"));
    // What comes back is held again, and to its old level.
    EXPECT_EQ(Folder(folder).night(12), Exit::kFailed);
    EXPECT_EQ(folder.night(), Exit::kPassed);
    EXPECT_EQ(folder.night(less), Exit::kFailed);
  }
}

TEST(TimeLevel, ALowerLevelOfChecksIsNoPassUntilItIsAccepted) {
  Folder folder = settled();
  const Command quick{.checks = {{"a", "pass"}}, .level = "quick"};
  for (int night = 0; night < 3; ++night) EXPECT_EQ(folder.night(quick), Exit::kNoVerdict);
  EXPECT_EQ(folder.accept(), 1U);
  EXPECT_EQ(folder.gate().exit(), Exit::kPassed);
  EXPECT_EQ(folder.night(quick), Exit::kPassed);
}

TEST(TimeLevel, ALevelOfChecksCanHaveASchedule) {
  Folder folder = settled();
  folder.policy.schedules = {{.level = Level::kHuge, .every_days = 3}};
  EXPECT_EQ(folder.add(Command{.at = 3 * kDay + 600, .checks = {{"c", "pass"}}, .level = "huge"}.check()),
            Exit::kPassed);
  for (const Exit wanted : {Exit::kPassed, Exit::kPassed, Exit::kNoVerdict})
    EXPECT_EQ(folder.night(), wanted);
}

TEST(TimeLevel, ANewCardDoesNotClearASlowdown) {
  Folder folder = settled();
  EXPECT_EQ(folder.night(10.4), Exit::kFailed);
  for (int night = 0; night < 3; ++night) EXPECT_EQ(folder.night(10.25, "fast card"), Exit::kFailed);
  EXPECT_EQ(folder.night(9.85, "fast card"), Exit::kPassed);
}

TEST(TimeLevel, ASlowdownThatBeganOnANewCardDoesNotBecomeItsLevel) {
  Folder folder = settled();
  EXPECT_EQ(folder.night(10.22, "fast card"), Exit::kPassed);
  EXPECT_EQ(folder.night(10.4), Exit::kFailed);
  EXPECT_EQ(folder.night(10.22, "fast card"), Exit::kFailed);
}

TEST(TimeLevel, CreepAddsUpOnEverNewCards) {
  Folder folder;
  for (int night = 0; night < 30; ++night) {
    const Exit exit = folder.night(10 * std::pow(1.004, night), std::to_string(night));
    EXPECT_TRUE(night < 13 || exit == Exit::kFailed) << night;
  }
}

TEST(TimeLevel, AFastCardDoesNotLowerTheOthers) {
  Folder folder = settled();
  for (int night = 0; night < 4; ++night) EXPECT_EQ(folder.night(9.5, "fast card"), Exit::kPassed);
  EXPECT_EQ(folder.night(10), Exit::kPassed);
  EXPECT_EQ(folder.night(9.8, "fast card"), Exit::kFailed);
}

TEST(NightsOfJobs, JobsMinutesApartAreSuccessiveNights) {
  for (const std::string commit : {"", "abc"}) {
    for (const std::string slower_build : {"", "one", "two"}) {
      Folder folder;
      Command job{.commit = commit, .build = slower_build.empty() ? "" : "one"};
      for (const Exit wanted : {Exit::kNoVerdict, Exit::kPassed, Exit::kPassed}) {
        job.at += 3 * kMinute;
        EXPECT_EQ(folder.add(job.run()), wanted);
      }
      job.build = slower_build;
      job.times["a"] = 10.5;
      for (int again = 0; again < 2; ++again) {
        job.at += 3 * kMinute;
        EXPECT_EQ(folder.add(job.run()), Exit::kFailed);
        EXPECT_EQ(folder.gate().cases.at(0).head_runs, 5);
      }
    }
  }
}

TEST(NightsOfJobs, ThePartsOfOneNightStayTogether) {
  const auto head_runs = [](const std::string& tonight) {
    Folder folder = settled();
    EXPECT_EQ(folder.add(tonight), Exit::kPassed) << render::to_terminal(folder.gate());
    EXPECT_EQ(folder.gate().checks_passed, 2);
    return folder.gate().cases.at(0).head_runs;
  };
  const auto at = [](int minutes) { return 4 * kDay + minutes * kMinute; };
  const auto shard = [&](int minutes, const std::string& name, const std::string& build) {
    return Command{.at = at(minutes),
                   .times = {{name, name == "a" ? 10 : 20}},
                   .checks = {{name, "pass"}},
                   .build = build,
                   .shard = name == "a" ? "1/2" : "2/2"}
        .run();
  };
  EXPECT_EQ(head_runs(Command{.at = at(0)}.check() + Command{.at = at(90)}.bench()), 5);
  EXPECT_EQ(head_runs(Command{.at = at(0)}.bench() + Command{.at = at(90)}.check()), 5);
  EXPECT_EQ(head_runs(shard(0, "a", "x") + shard(9, "b", "y")), 5);
  EXPECT_EQ(head_runs(shard(0, "a", "x") + shard(9, "b", "x") + shard(20, "a", "x") + shard(29, "b", "x")),
            5);
  EXPECT_GE(head_runs(shard(0, "a", "x") + shard(9, "b", "x") + shard(20, "b", "x")), 5);
  // Were the other card's job a night of its own, it would hide the first card's failure.
  EXPECT_EQ(
      settled().add(
          Command{.at = at(0), .checks = {{"a", "fail"}, {"b", "pass"}}, .commit = "c", .build = "x"}.run() +
          Command{.at = at(5), .commit = "c", .build = "y", .card = "other"}.run()),
      Exit::kFailed);
  EXPECT_EQ(head_runs(Command{.at = at(0)}.run() + Command{.at = at(5), .runs = 1}.bench()), 6);
  // Timing the same build again leaves its checks standing, and the reverse.
  EXPECT_EQ(head_runs(Command{.at = at(0)}.run() + Command{.at = at(5)}.bench()), 5);
  EXPECT_EQ(head_runs(Command{.at = at(0)}.run() + Command{.at = at(5)}.check()), 5);
}

TEST(NightsOfJobs, AnotherBuildDoesNotInheritChecks) {
  Folder folder = settled();
  folder.add(Command{.at = 4 * kDay, .build = "x"}.run());
  EXPECT_EQ(folder.add(Command{.at = 4 * kDay + 600, .build = "y"}.bench()), Exit::kNoVerdict);
}

TEST(NightsOfJobs, ACaseThatCouldNotBeTimedCountsWithItsTimings) {
  Folder folder = settled();
  const Command again{.at = 3 * kDay + 600, .checks = {{"c", "crash"}}, .level = "timed"};
  EXPECT_EQ(folder.add(again.run()), Exit::kFailed);
}

TEST(Attendance, ADeviceIsExpectedUntilItIsRetired) {
  Folder folder = settled();
  const auto amd = [](int night, const std::string& status = "pass") {
    return Command{.at = night * kDay, .checks = {{"a", status}}, .device = "MI300X", .arch = "gfx942"}.run();
  };
  folder.add(amd(2) + amd(3));
  for (int night = 0; night < 5; ++night) EXPECT_EQ(folder.night(), Exit::kNoVerdict);
  EXPECT_TRUE(folder.says("gfx942 (MI300X) did not run tonight"));
  EXPECT_EQ(folder.accept(), 0U);
  ASSERT_EQ(folder.retire("gfx942"), 1U);
  EXPECT_EQ(folder.night(), Exit::kPassed);
  EXPECT_TRUE(folder.says("Retired gfx942 (MI300X): it is meant"));
  // Once it runs again it is judged and expected again, and retiring it hides nothing of that night.
  EXPECT_EQ(folder.add(amd(9, "fail")), Exit::kFailed);
  EXPECT_EQ(Folder(folder).night(), Exit::kNoVerdict);
  folder.retire("gfx942");
  EXPECT_EQ(folder.gate().exit(), Exit::kFailed);
}

TEST(Attendance, AScheduleExcusesOnlyItsOwnDeviceAndDays) {
  for (const std::string device : {"MI300*", "MI250"}) {
    Folder folder = settled();
    for (const int night : {0, 3})
      folder.add(Command{.at = night * kDay, .device = "MI300X", .arch = "gfx942"}.run());
    folder.policy.schedules = {{.device = device, .every_days = 3}};
    for (const bool is_due : {false, false, true})
      EXPECT_EQ(folder.night(), is_due || device == "MI250" ? Exit::kNoVerdict : Exit::kPassed);
  }
}

TEST(Attendance, ADeviceThatDidNotRunTheNewestCommitIsMissed) {
  const auto both = [](int minutes, const std::string& commit) {
    return Command{.at = minutes * kMinute, .commit = commit}.run() +
           Command{.at = (minutes + 1) * kMinute, .commit = commit, .device = "MI300X", .arch = "gfx942"}
               .run();
  };
  Folder folder;
  EXPECT_EQ(folder.add(both(0, "one") + both(10, "two")), Exit::kPassed);
  EXPECT_EQ(folder.add(Command{.at = 20 * kMinute, .commit = "two"}.run()), Exit::kPassed);
  EXPECT_EQ(folder.add(Command{.at = 30 * kMinute, .commit = "three"}.run()), Exit::kNoVerdict);
}

TEST(Attendance, ARenamedDeviceIsNoPass) {
  for (const std::int64_t step : {5 * kMinute, kDay}) {
    Folder folder = settled();
    for (int night = 1; night <= 3; ++night) {
      const Command renamed{
          .at = 3 * kDay + night * step, .times = {{"a", 20}, {"b", 20}}, .device = "H100 PCIe"};
      EXPECT_EQ(folder.add(renamed.run()), Exit::kNoVerdict) << step << " " << night;
    }
  }
}

TEST(Attendance, ADateInTheFutureHidesNoNightAndIsNoPass) {
  Folder folder = settled();
  folder.policy.now = kStart + 10 * kDay;
  EXPECT_EQ(folder.add(Command{.at = 365 * kDay}.run()), Exit::kNoVerdict);
  EXPECT_EQ(Folder(folder).night(20), Exit::kFailed);
  EXPECT_EQ(folder.night(), Exit::kNoVerdict);
  EXPECT_GT(folder.accept(), 0U);
  EXPECT_EQ(folder.night(), Exit::kPassed);
  folder.policy.now = kStart + 400 * kDay;
  EXPECT_EQ(folder.night(20), Exit::kFailed);
}

}  // namespace
}  // namespace kg::gate::made_up
