#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "made_up.hpp"

namespace kg::gate::made_up {
namespace {

/// Two disjoint sets of five of the runs.
std::pair<Times, Times> random_split(const Times& all, std::mt19937& random) {
  std::vector<std::size_t> runs(all[0].size());
  std::iota(runs.begin(), runs.end(), 0);
  std::shuffle(runs.begin(), runs.end(), random);
  std::pair sides{Times(all.size()), Times(all.size())};
  for (std::size_t c = 0; c < all.size(); ++c) {
    for (std::size_t i = 0; i < 10; ++i) (i < 5 ? sides.first : sides.second)[c].push_back(all[c][runs[i]]);
  }
  return sides;
}

struct Tally {
  int passed = 0;
  int failed = 0;

  void add(const Outcome& outcome) {
    passed += outcome.exit() == Exit::kPassed ? 1 : 0;
    failed += outcome.exit() == Exit::kFailed ? 1 : 0;
  }
};

bool names_only(const Outcome& outcome, std::size_t index) {
  return outcome.count(CaseVerdict::kSlower) == 1 &&
         outcome.catalog->series(outcome.cases[0].series).case_name == std::to_string(index);
}

TEST(OnAnH100, IdenticalBuildsPassAndTwoPercentIsNamedAlone) {
  const Times all = h100("graph");
  std::mt19937 random = seeded(1);
  Tally tally;
  int named = 0;
  for (int draw = 0; draw < 1000; ++draw) {
    auto [base, head] = random_split(all, random);
    tally.add(gate(base, head));
    scale(head[draw % 40], 1.02);
    named += names_only(gate(base, head), draw % 40) ? 1 : 0;
  }
  fmt::print("of 1000 splits {} pass and {} fail; 2% is named alone in {}\n", tally.passed, tally.failed,
             named);
  EXPECT_LE(tally.failed, 10);
  EXPECT_GE(tally.passed, 980);
  EXPECT_GE(named, 950);
}

TEST(OnAnH100, TheNoisyEventTimerHardlyEverFails) {
  const Times all = h100("events");
  std::mt19937 random = seeded(2);
  Tally tally;
  for (int draw = 0; draw < 1000; ++draw) {
    const auto [base, head] = random_split(all, random);
    tally.add(gate(base, head));
  }
  fmt::print("of 1000 splits {} pass and {} fail\n", tally.passed, tally.failed);
  EXPECT_LE(tally.failed, 10);
}

TEST(Rule, FalseAlarmsStayAtOnePercentWhateverTheNoiseAndTheCounts) {
  std::mt19937 random = seeded(3);
  std::normal_distribution<double> normal;
  const auto sample = [&](int runs, double noise) {
    std::vector<double> logs(runs);
    for (double& value : logs) value = noise * normal(random);
    return summarise(logs);
  };
  Rule rule(0.01, 10);
  for (const auto& [base_runs, head_runs] : {std::pair(3, 3), {5, 5}, {30, 3}, {3, 30}}) {
    int alarms = 0;
    constexpr int kComparisons = 2000;
    for (int i = 0; i < 10 * kComparisons; ++i) {
      alarms +=
          rule.judge({sample(base_runs, 0.05), sample(head_runs, 0.05)}, 0).verdict == CaseVerdict::kSlower
              ? 1
              : 0;
    }
    // 20 are expected at 1%, with a standard deviation of 4.5.
    EXPECT_LE(alarms, 33) << base_runs << " against " << head_runs;
  }
}

TEST(Rule, TenPercentSlowerPassesAtMostOnceInAHundredAtAnyNoise) {
  std::mt19937 random = seeded(4);
  for (const double noise : {0.01, 0.03, 0.05, 0.1, 0.3}) {
    Tally tally;
    for (int draw = 0; draw < 300; ++draw) {
      Times head = noisy(random, 1, 5, noise);
      scale(head[0], 1.1);
      tally.add(gate(noisy(random, 1, 5, noise), head));
    }
    EXPECT_LE(tally.passed, 3) << noise;
  }
}

TEST(Rule, TheIntervalIsWelchs) {
  // Equal spreads of 0.01 in five runs a side give 8 degrees of freedom, where t at 0.01 is 2.8965.
  const Judgement judged = Rule(0.01, 1).judge({{5, 0, 1e-4}, {5, 0.05, 1e-4}}, 0.01);
  EXPECT_EQ(judged.verdict, CaseVerdict::kSlower);
  EXPECT_NEAR(std::log(judged.ratio), 0.05, 1e-12);
  EXPECT_NEAR(std::log(judged.high), 0.05 + 2.8965 * 0.01 * std::sqrt(0.4), 1e-6);
  EXPECT_NEAR(std::log(judged.low), 0.05 - 2.8965 * 0.01 * std::sqrt(0.4), 1e-6);
}

TEST(Rule, TooFewRunsAreNeverAVerdict) {
  for (const Times& head : {Times{{10}}, Times{{10, 10}}, Times{{30, 30}}}) {
    const Outcome outcome = gate({{10, 10, 10, 10, 10}}, head);
    EXPECT_EQ(outcome.exit(), Exit::kNoVerdict);
    EXPECT_EQ(outcome.runs_needed(), 5);
  }
}

TEST(Rule, TheRunsThatItAsksForAreJustEnough) {
  Rule rule(0.01, 40);
  const int runs = rule.judge({{5, 0, 0.01}, {5, 0, 0.01}}, 0.01).runs_needed;
  const auto verdict = [&](double count) {
    return rule.judge({{count, 0, 0.01}, {count, 0, 0.01}}, 0.01).verdict;
  };
  EXPECT_EQ(verdict(runs), CaseVerdict::kSame);
  EXPECT_EQ(verdict(runs - 1), CaseVerdict::kInconclusive);
}

TEST(Rule, OneNoisyCaseNeitherPassesNorHidesAnother) {
  std::mt19937 random = seeded(5);
  Times base = noisy(random, 20, 5, 0.001);
  Times head = noisy(random, 20, 5, 0.001);
  base[3] = head[3] = {8, 12, 10, 14, 7};
  EXPECT_EQ(gate(base, head).exit(), Exit::kNoVerdict);
  scale(head[7], 1.02);
  EXPECT_TRUE(names_only(gate(base, head), 7));
}

TEST(Rule, ConstantTimesAreJudgedByTheFloor) {
  const auto verdict = [](double head) {
    return gate(Times{{100, 100, 100}}, Times{{head, head, head}}).cases[0].verdict();
  };
  EXPECT_EQ(verdict(100), CaseVerdict::kSame);
  EXPECT_EQ(verdict(101), CaseVerdict::kSame);
  EXPECT_EQ(verdict(102), CaseVerdict::kSlower);
  EXPECT_EQ(verdict(98), CaseVerdict::kFaster);
}

TEST(Rule, OneTickOfACoarseTimerIsNoAlarm) {
  Times base(40, {2.0, 2.032, 2.0, 2.0, 2.032});
  Times head = base;
  base[0].assign(5, 1.024);
  head[0].assign(5, 1.056);
  EXPECT_EQ(gate(base, head).count(CaseVerdict::kSlower), 0);
  head[0].assign(5, 1.12);
  EXPECT_TRUE(names_only(gate(base, head), 0));
}

TEST(Rule, TheMostRecentFloorThatMatchesHolds) {
  const Times base(2, {10, 10.01, 9.99});
  const Times head(2, {10.3, 10.31, 10.29});
  Policy policy;
  policy.set_floor("op=5%");
  EXPECT_EQ(gate(base, head, policy).exit(), Exit::kPassed);
  policy.set_floor("op/1=2");
  EXPECT_TRUE(names_only(gate(base, head, policy), 1));
  for (const char* bad : {"nan", "-1", "op=", "=2", "two"}) EXPECT_THROW(policy.set_floor(bad), Error) << bad;
}

}  // namespace
}  // namespace kg::gate::made_up
