#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gate/costs.hpp"
#include "gate/policy.hpp"
#include "results/result_set.hpp"

namespace kg::gate {

/// A run, as the history names it. The text belongs to the catalog.
struct Point {
  std::string_view run;
  std::string_view commit;
  std::optional<std::int64_t> seconds;
};

struct TimeChange {
  results::Id series = 0;
  Point previous;  ///< The last run before the step.
  Point first;     ///< The first run after it.
  double before_us = 0;
  double ratio = 1;
  std::vector<std::string> differs;
  int number = 0;  ///< Among the steps of its series, in the order of time and from 1.
};

struct Drift {
  results::Id series = 0;
  Point since;
  double ratio = 1;  ///< From then to the newest run, steps aside.
};

struct SeriesSummary {
  results::Id series = 0;
  std::int64_t runs = 0;
  std::int64_t nights = 0;
  double noise = 0;      ///< The relative standard deviation from one run to the next.
  double latest_us = 0;  ///< The median of the newest night.
};

struct History {
  std::shared_ptr<const results::Catalog> catalog;
  std::vector<TimeChange> changes;  ///< The largest slowdown first.
  std::vector<Drift> drifts;        ///< Likewise.
  std::vector<CostChange> cost_steps;
  std::vector<SeriesSummary> series;
  std::int64_t searched = 0;  ///< The series with enough runs to show a step.
  std::vector<std::string> notes;
};

History find_history(const results::ResultSet& set, const Policy& policy);

}  // namespace kg::gate
