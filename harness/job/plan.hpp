// The cases that a target is to run, after filters and shards.
#pragma once

#include <set>

#include "job/fleet.hpp"

namespace kg::job {

struct KernelPlan {
  const worker::KernelInfo* kernel;
  std::vector<worker::PlannedCase> cases;
  std::vector<worker::PlannedCase> left_out;  ///< By the filters or the shard.
  std::set<std::string> matched_filters;      ///< Those that select a case, in whichever shard.
  bool is_filtered = false;                   ///< The filters leave out some case.
  bool may_search = false;                    ///< The job asks for all that can be found of this kernel,
  bool searches = false;                      ///< and this shard is the one to look for it.
};

struct TargetPlan {
  Level level = Level::kQuick;  ///< One to check at, or kTimed.
  std::vector<KernelPlan> kernels;
  std::vector<std::string> ops_with_no_suite;
};

using Plans = std::map<const Target*, TargetPlan>;

std::int64_t total_size(const Plans& plans);

/// With no level, it is full on a GPU and quick elsewhere.
TargetPlan plan_for(Target& target, const Selection& selection, std::optional<Level> level);

/// Whether the filters could select any case of this op.
bool may_select(const Selection& selection, const std::string& op);
/// Whether the filters and variants could select any case of this kernel.
bool may_select(const Selection& selection, const worker::KernelInfo& kernel);

/// For each name, its shard among `count`, from 1. An op's cases are dealt out in an order that depends
/// on their names alone, so other ops, filters and machines move none of them.
std::vector<int> deal(const std::string& op, const std::vector<std::string>& names, int count);

}  // namespace kg::job
