#include <gtest/gtest.h>

#include <functional>
#include <set>

#include "made_up_commands.hpp"

namespace kg::gate::made_up {
namespace {

/// Nights of one build on eight cards, with the noise of real runs. Each case has its own speed on each card.
/// `factor` gives the true change of a case in a night.
results::ResultSet fleet(int nights, unsigned seed,
                         const std::function<double(int night, int number)>& factor, double fastest = 1) {
  std::mt19937 random = seeded(seed);
  Times real = h100("graph");
  std::uniform_real_distribution<double> speed(fastest, 1.02);
  std::vector<double> speeds(8 * real.size());
  for (double& each : speeds) each = speed(random);
  std::string text = "run,date,device_id,arch,op,case,time_us\n";
  for (int night = 0; night < nights; ++night) {
    // The first nights each meet a new card, which is the hardest order.
    const std::size_t card = night < 8 ? night : random() % 8;
    for (int run = 0; run < 5; ++run) {
      const std::size_t process = random() % real[0].size();
      const std::string date = results::date_text(kStart + night * kDay + run);
      for (int number = 0; number < std::ssize(real); ++number) {
        text +=
            fmt::format("{}.{},{},{},sm_90,op,{},{}\n", night, run, date, card, number,
                        real[number][process] * speeds[card * real.size() + number] * factor(night, number));
      }
    }
  }
  return load(text);
}

/// The cases that fail a night. The later nights lie in its future, and so are left out.
std::set<std::string> slower_cases(const results::ResultSet& set, int night) {
  std::set<std::string> names;
  for (const CaseComparison& result : gate_latest(set, {.now = kStart + night * kDay}).cases) {
    if (result.verdict() == CaseVerdict::kSlower)
      names.emplace(set.catalog()->series(result.series).case_name);
  }
  return names;
}

TEST(AYearOnEightCards, FewNightsFailAndALastingSlowdownFailsEveryNight) {
  constexpr int kSlowFrom = 200;
  const results::ResultSet set =
      fleet(365, 1, [](int night, int number) { return number == 7 && night >= kSlowFrom ? 1.05 : 1; });
  int false_alarms = 0;
  for (int night = 1; night < 365; ++night) {
    std::set<std::string> slower = slower_cases(set, night);
    if (night >= kSlowFrom) {
      EXPECT_EQ(slower.erase("7"), 1U) << night;
    }
    if (!slower.empty()) ++false_alarms;
  }
  RecordProperty("false_alarms", false_alarms);
  EXPECT_LE(false_alarms, 3);
}

TEST(AYearOnEightCards, ASlowdownAmongNewCardsFailsWithinTwoNights) {
  for (int first = 1; first < 8; ++first) {
    for (int slow = first; slow < 40; slow += 8) {
      const results::ResultSet set =
          fleet(16, slow, [&](int night, int number) { return number == slow && night >= first ? 1.05 : 1; });
      for (int night = first + 1; night < 16; ++night)
        EXPECT_EQ(slower_cases(set, night), std::set{std::to_string(slow)}) << first << " " << night;
    }
  }
}

TEST(AYearOnEightCards, CardsThatScatterFurtherThanTheSpreadAreLearnt) {
  const auto factor = [](int night, int number) { return number == 7 && night >= 30 ? 1.05 : 1; };
  const results::ResultSet set = fleet(40, 1, factor, 0.98);
  int false_alarms = 0;
  for (int night = 1; night < 40; ++night) {
    std::set<std::string> slower = slower_cases(set, night);
    if (night >= 30) {
      EXPECT_EQ(slower.erase("7"), 1U) << night;
    }
    if (!slower.empty()) ++false_alarms;
  }
  EXPECT_LE(false_alarms, 3);
}

}  // namespace
}  // namespace kg::gate::made_up
