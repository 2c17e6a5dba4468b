#pragma once

#include "gate/outcome.hpp"
#include "gate/policy.hpp"
#include "results/result_set.hpp"

namespace kg::gate {

/// Gates `head` against `base`, which share a catalog.
Comparison compare(const results::ResultSet& base, const results::ResultSet& head, const Policy& policy,
                   CostComparison costs = {});

/// Adds everything else to the results of compare_timings(): checks, required archs, shards and notes.
Comparison complete_comparison(const results::ResultSet& base, const results::ResultSet& head,
                               std::vector<CaseComparison> timed, const Policy& policy,
                               CostComparison costs = {});

void sort_worst_first(Comparison& outcome);

}  // namespace kg::gate
