#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gate/statistics.hpp"

namespace kg::gate {

/// Worst first.
enum class CaseVerdict { kSlower, kMissing, kInconclusive, kFaster, kNew, kSame };

/// With fewer runs on a side, the spread is unknown for practical purposes.
constexpr int kLeastRuns = 3;
constexpr int kUsualRuns = 5;

/// The log times of one case.
struct Sides {
  Sample base;
  Sample head;
  /// Where the sides took turns: the variance of the difference between each run and its partner.
  std::optional<double> paired_variance;
  std::vector<double> differences;  ///< Those differences, if they are enough for a test of their median.
};

struct Judgement {
  CaseVerdict verdict = CaseVerdict::kInconclusive;
  double ratio = 1;  ///< Head over base, of geometric means.
  /// `low` is above 1 exactly when the test finds a slowdown. Both are 0 with too few runs.
  double low = 0;
  double high = 0;
  double noise = 0;        ///< The relative standard deviation between runs.
  int runs_needed = 0;     ///< On each side, if inconclusive.
  bool by_median = false;  ///< The ratio and its bounds are those of the median pair.
};

/// The slowdown that a pass rules out: 10%, unless the floor itself allows that much.
double must_not_hide(double floor);

/// Judges the cases of one comparison, each by the log times of its runs.
class Rule {
 public:
  /// `false_alarms` is the accepted chance that any of the `cases` is wrongly called slower.
  Rule(double false_alarms, std::int64_t cases);

  Judgement judge(const Sides& sides, double floor);

 private:
  CaseVerdict decide(const Sides& sides, double floor);
  int runs_needed(Sides sides, double floor);
  std::optional<Judgement> judge_by_median(const Sides& sides, double floor) const;

  double alarm_chance_;
  CriticalT alarm_;
  CriticalT miss_;
};

}  // namespace kg::gate
