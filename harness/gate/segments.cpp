#include "gate/segments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>

#include "gate/statistics.hpp"

namespace kg::gate {
namespace {

/// What it adds to the squared error to give two stretches of values one level.
class MergeCost {
 public:
  explicit MergeCost(std::span<const double> values) : sums_(values.size() + 1) {
    for (std::size_t i = 0; i < values.size(); ++i) sums_[i + 1] = sums_[i] + (values[i] - values[0]);
  }

  double operator()(std::size_t begin, std::size_t middle, std::size_t end) const {
    const auto left = static_cast<double>(middle - begin);
    const auto right = static_cast<double>(end - middle);
    const double distance = (sums_[end] - sums_[middle]) / right - (sums_[middle] - sums_[begin]) / left;
    return distance * distance * left * right / (left + right);
  }

 private:
  std::vector<double> sums_;
};

/// The boundaries that are left, 0 and `count` included, when every merge cheaper than `limit` is made, and
/// after those every merge that a stretch needs to reach kLasting.
std::vector<std::size_t> merge_neighbours(const MergeCost& cost, std::size_t count, double limit) {
  std::vector<std::size_t> previous(count + 1);
  std::vector<std::size_t> next(count + 1);
  std::iota(previous.begin() + 1, previous.end(), 0);
  std::iota(next.begin(), next.end(), 1);
  std::vector<bool> merged(count + 1);
  using Entry = std::pair<double, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto offer = [&](std::size_t at) {
    if (at > 0 && at < count) queue.emplace(cost(previous[at], at, next[at]), at);
  };
  for (std::size_t at = 1; at < count; ++at) offer(at);
  while (!queue.empty()) {
    const auto [price, at] = queue.top();
    queue.pop();
    if (merged[at] || price != cost(previous[at], at, next[at])) continue;
    if (price > limit && at - previous[at] >= kLasting && next[at] - at >= kLasting) continue;
    merged[at] = true;
    next[previous[at]] = next[at];
    previous[next[at]] = previous[at];
    offer(previous[at]);
    offer(next[at]);
  }
  std::vector<std::size_t> boundaries;
  for (std::size_t at = 0; at <= count; at = next[at]) boundaries.push_back(at);
  return boundaries;
}

}  // namespace

std::vector<std::size_t> without_spikes(std::span<const double> values, double far) {
  constexpr std::size_t kWindow = 2 * kLasting - 1;
  std::vector<std::size_t> kept(values.size());
  std::iota(kept.begin(), kept.end(), 0);
  if (values.size() < kWindow) return kept;

  std::vector<double> distances(values.size());
  std::vector<bool> spike(values.size());
  // A spike beside a step shifts its neighbours' medians, so each pass takes only the worst of a window.
  for (std::size_t pass = 0; pass < kLasting && kept.size() >= kWindow; ++pass) {
    const auto window_of = [&](std::size_t i) {
      return std::min(i - std::min(i, kWindow / 2), kept.size() - kWindow);
    };
    for (std::size_t i = 0; i < kept.size(); ++i) {
      double window[kWindow];
      for (std::size_t j = 0; j < kWindow; ++j) window[j] = values[kept[window_of(i) + j]];
      std::sort(std::begin(window), std::end(window));
      distances[i] = std::abs(values[kept[i]] - window[kWindow / 2]);
    }
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const auto first = distances.begin() + static_cast<std::ptrdiff_t>(window_of(i));
      spike[kept[i]] = distances[i] > far && distances[i] == *std::max_element(first, first + kWindow);
    }
    if (std::erase_if(kept, [&](std::size_t index) { return spike[index]; }) == 0) break;
  }
  return kept;
}

std::vector<std::size_t> candidate_steps(std::span<const double> values, double noise) {
  const MergeCost cost(values);
  const double limit = 3 * std::log(static_cast<double>(values.size())) * noise * noise;
  const std::vector<std::size_t> boundaries = merge_neighbours(cost, values.size(), limit);
  return {boundaries.begin() + 1, boundaries.end() - 1};
}

}  // namespace kg::gate
