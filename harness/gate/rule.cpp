#include "gate/rule.hpp"

#include <algorithm>
#include <cmath>

namespace kg::gate {
namespace {

constexpr double kHiddenSlowdown = 0.10;
constexpr double kChanceToMissIt = 0.01;

double pooled_variance(const Sample& a, const Sample& b) {
  const double freedom = a.count + b.count - 2;
  return freedom > 0 ? ((a.count - 1) * a.variance + (b.count - 1) * b.variance) / freedom : 0;
}

/// How far the difference of the means may be off. This is Welch's margin; with unequal counts it is no
/// less than Student's, since a few runs that agree by chance make Welch's too narrow beside many.
double unpaired_margin(const Sample& a, const Sample& b, CriticalT& critical) {
  const double from_a = a.variance / a.count;
  const double from_b = b.variance / b.count;
  const double sum = from_a + from_b;
  if (sum == 0) return 0;
  const double freedom =
      1 / (std::pow(from_a / sum, 2) / (a.count - 1) + std::pow(from_b / sum, 2) / (b.count - 1));
  const double student = std::sqrt(pooled_variance(a, b) * (1 / a.count + 1 / b.count));
  return std::max(critical(freedom) * std::sqrt(sum), critical(a.count + b.count - 2) * student);
}

/// Pairs cancel what the machine does to both sides alike, but have half the degrees of freedom.
double margin(const Sides& sides, CriticalT& critical) {
  const double unpaired = unpaired_margin(sides.base, sides.head, critical);
  if (!sides.paired_variance) return unpaired;
  return std::min(unpaired,
                  critical(sides.head.count - 1) * std::sqrt(*sides.paired_variance / sides.head.count));
}

}  // namespace

double must_not_hide(double floor) { return floor < kHiddenSlowdown ? kHiddenSlowdown : 2 * floor; }

Rule::Rule(double false_alarms, std::int64_t cases)
    : alarm_chance_(false_alarms / static_cast<double>(std::max<std::int64_t>(cases, 1))),
      alarm_(alarm_chance_),
      miss_(kChanceToMissIt) {}

CaseVerdict Rule::decide(const Sides& sides, double floor) {
  constexpr double kRounding = 1e-12;  // Keeps a change of exactly the floor from being past it.
  const double change = sides.head.mean - sides.base.mean;
  const double width = margin(sides, alarm_);
  if (std::abs(change) > std::max(width, std::log1p(floor) + kRounding)) {
    return change > 0 ? CaseVerdict::kSlower : CaseVerdict::kFaster;
  }
  const double limit = std::log1p(must_not_hide(floor));
  const bool would_show = width < limit;
  const bool ruled_out = change + margin(sides, miss_) < limit;
  return would_show && ruled_out ? CaseVerdict::kSame : CaseVerdict::kInconclusive;
}

/// The fewest runs a side at which these means and spreads would give a verdict.
int Rule::runs_needed(Sides sides, double floor) {
  constexpr int kMost = 100'000;
  const auto decides = [&](int runs) {
    sides.base.count = sides.head.count = runs;
    return decide(sides, floor) != CaseVerdict::kInconclusive;
  };
  int too_few = static_cast<int>(std::min(sides.base.count, sides.head.count));
  int enough = too_few + 1;
  while (enough < kMost && !decides(enough)) {
    too_few = enough;
    enough *= 2;
  }
  while (enough - too_few > 1) {
    const int middle = too_few + (enough - too_few) / 2;
    (decides(middle) ? enough : too_few) = middle;
  }
  return enough;
}

/// A shared machine has spells in which everything is far slower. The few pairs that straddle the edge of one
/// swamp a mean, and hardly move a median. Nothing, if that gives no verdict either.
std::optional<Judgement> Rule::judge_by_median(const Sides& sides, double floor) const {
  // Slow runs that the base does not have are the head's own, and a median would hide them.
  if (sides.differences.empty() || sides.head.variance > 2 * sides.base.variance) return std::nullopt;
  std::vector<double> sorted = sides.differences;
  std::sort(sorted.begin(), sorted.end());
  const double change = median(sorted);
  const auto [low, high] = median_bounds(sorted, alarm_chance_);
  const double limit = std::log1p(must_not_hide(floor));
  Judgement result{
      .ratio = std::exp(change), .low = std::exp(low), .high = std::exp(high), .by_median = true};
  if (std::abs(change) > std::log1p(floor) && (low > 0 || high < 0)) {
    result.verdict = change > 0 ? CaseVerdict::kSlower : CaseVerdict::kFaster;
  } else if (change - low < limit && median_bounds(sorted, kChanceToMissIt).high < limit) {
    result.verdict = CaseVerdict::kSame;
  } else {
    return std::nullopt;
  }
  return result;
}

Judgement Rule::judge(const Sides& sides, double floor) {
  const double change = sides.head.mean - sides.base.mean;
  Judgement result{.ratio = std::exp(change), .noise = std::sqrt(pooled_variance(sides.base, sides.head))};
  if (std::min(sides.base.count, sides.head.count) < kLeastRuns) {
    const Sample alike{kUsualRuns - 1, 0, result.noise * result.noise};
    result.runs_needed = runs_needed({alike, alike}, floor);
    return result;
  }
  constexpr double kWidest = 100;  // Keeps the bounds finite.
  const double width = std::min(margin(sides, alarm_), kWidest);
  result.low = std::exp(change - width);
  result.high = std::exp(change + width);
  result.verdict = decide(sides, floor);
  if (result.verdict != CaseVerdict::kInconclusive) return result;
  if (std::optional<Judgement> robust = judge_by_median(sides, floor)) {
    robust->noise = result.noise;
    return *robust;
  }
  result.runs_needed = runs_needed(sides, floor);
  return result;
}

}  // namespace kg::gate
