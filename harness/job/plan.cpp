#include "job/plan.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "config/kept_cases.hpp"
#include "config/shapes.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

bool names_one_case(const std::string& filter, const std::string& op) {
  return filter.find_first_of("*?") == std::string::npos && filter.starts_with(op + "/");
}

/// A filter with no '/' that matches an op's name takes all its cases.
bool passes(const std::string& filter, const std::string& op, const std::string& name) {
  return glob_match(filter, op + "/" + name) ||
         (filter.find('/') == std::string::npos && glob_match(filter, op));
}

bool may_pass(const std::string& filter, const std::string& op) {
  const std::size_t fixed = filter.find_first_of("*?");
  const std::string start = op + "/";
  if (fixed == std::string::npos) return filter == op || filter.starts_with(start);
  const std::size_t common = std::min(fixed, start.size());
  return filter.compare(0, common, start, 0, common) == 0;
}

worker::PlanRequest request_for(const Target& target, const worker::KernelInfo& kernel,
                                const worker::SuiteInfo& suite, const Selection& selection, Level level) {
  worker::PlanRequest request{kernel.index, level, target.device.gpu || target.device.emulated()};
  request.is_simulated = target.device.simulated;
  std::vector<config::ShapeKey> keys = suite.keys;
  for (const char* name : {"values", "pad", "offset", "alias", "fused", cases::kViewKey})
    keys.push_back({name});
  for (const config::ShapesFile& file : selection.config.shapes) {
    if (file.op != kernel.op || level == Level::kHuge) continue;
    request.shapes_only = request.shapes_only || file.replace;
    for (const config::ShapeRow& shape : config::read_shapes(file.file, file.op, keys)) {
      request.shapes.push_back({shape.text, shape.where});
    }
  }
  for (const fs::path& file : selection.config.kept_cases) {
    if (level != Level::kQuick && level != Level::kFull) break;
    for (const config::KeptCase& kept : config::read_kept_cases(file)) {
      if (kept.op == kernel.op) request.shapes.push_back({kept.name, kept.where, false});
    }
  }
  for (const std::string& filter : selection.filters) {
    if (names_one_case(filter, kernel.op)) request.named.push_back(filter.substr(kernel.op.size() + 1));
  }
  return request;
}

KernelPlan select_cases(const worker::KernelInfo& kernel, worker::CaseList plan, const Selection& selection) {
  std::vector<std::string> names;
  names.reserve(plan.cases.size());
  for (const worker::PlannedCase& entry : plan.cases) names.push_back(entry.name);
  std::vector<int> shards = deal(kernel.op, names, selection.shard.count);
  for (const worker::PlannedCase& entry : plan.named) {
    if (std::ranges::count(plan.cases, entry.name, &worker::PlannedCase::name) > 0) continue;
    plan.cases.push_back(entry);
    shards.push_back(deal(kernel.op + entry.name, {entry.name}, selection.shard.count)[0]);
  }

  KernelPlan chosen{&kernel};
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    const worker::PlannedCase& entry = plan.cases[i];
    bool wanted = selection.filters.empty() ||
                  std::ranges::count(plan.named, entry.name, &worker::PlannedCase::name) > 0;
    for (const std::string& filter : selection.filters) {
      if (!passes(filter, kernel.op, entry.name) && !names_one_case(filter, kernel.op)) continue;
      wanted = wanted || !names_one_case(filter, kernel.op);
      chosen.matched_filters.insert(filter);
    }
    chosen.is_filtered = chosen.is_filtered || !wanted;
    (wanted && shards[i] == selection.shard.index ? chosen.cases : chosen.left_out).push_back(entry);
  }
  return chosen;
}

void check_shape_ops(const Target& target, const Selection& selection) {
  std::vector<std::string> ops;
  ops.reserve(target.plugin.suites.size());
  for (const worker::SuiteInfo& suite : target.plugin.suites) ops.push_back(suite.op);
  for (const fs::path& file : selection.config.kept_cases) {
    for (const config::KeptCase& kept : config::read_kept_cases(file)) {
      if (std::ranges::count(ops, kept.op) == 0)
        throw bad_input("{}: there is no op '{}'{}", kept.where, printable(kept.op),
                        suggestion(kept.op, ops));
    }
  }
  for (const config::ShapesFile& file : selection.config.shapes) {
    if (std::count(ops.begin(), ops.end(), file.op) > 0) continue;
    throw bad_input("{} holds shapes for '{}', but there is no such op{}", file.file.string(), file.op,
                    suggestion(file.op, ops));
  }
}

}  // namespace

std::int64_t total_size(const Plans& plans) {
  std::int64_t total = 0;
  for (const auto& [target, plan] : plans) {
    for (const KernelPlan& kernel : plan.kernels) total += std::ssize(kernel.cases);
  }
  return total;
}

std::vector<int> deal(const std::string& op, const std::vector<std::string>& names, int count) {
  std::vector<int> shards(names.size());
  if (count == 0) return shards;
  std::vector<std::pair<std::uint64_t, std::size_t>> order(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) order[i] = {hash(names[i]), i};
  std::sort(order.begin(), order.end());
  std::uint64_t turn = hash(op) % count;
  for (const auto& [key, index] : order) shards[index] = 1 + static_cast<int>(turn++ % count);
  return shards;
}

bool may_select(const Selection& selection, const std::string& op) {
  const auto selects = [&](const std::string& filter) { return may_pass(filter, op); };
  return selection.filters.empty() || std::ranges::any_of(selection.filters, selects);
}

bool may_select(const Selection& selection, const worker::KernelInfo& kernel) {
  const auto selects = [&](const std::string& pattern) {
    return config::variant_matches(pattern, kernel.variant);
  };
  return may_select(selection, kernel.op) &&
         !selection.left_out.contains(
             fmt::format("{}/{}", kernel.op, config::without_branch(kernel.variant))) &&
         (selection.variants.empty() || std::ranges::any_of(selection.variants, selects));
}

TargetPlan plan_for(Target& target, const Selection& selection, std::optional<Level> level) {
  check_shape_ops(target, selection);
  TargetPlan plan{level.value_or(target.device.gpu ? Level::kFull : Level::kQuick)};
  const std::vector<worker::SuiteInfo>& suites = target.plugin.suites;
  for (const worker::KernelInfo& kernel : target.plugin.kernels) {
    if (!may_select(selection, kernel) || !target.runs(kernel)) continue;
    const auto suite =
        std::find_if(suites.begin(), suites.end(), [&](const auto& s) { return s.op == kernel.op; });
    if (suite == suites.end()) {
      plan.ops_with_no_suite.push_back(kernel.op);
      continue;
    }
    try {
      constexpr double kTimeoutFactor = 10;
      const worker::PlanRequest request = request_for(target, kernel, *suite, selection, plan.level);
      KernelPlan& own = plan.kernels.emplace_back(
          select_cases(kernel, target.worker->ask(request, kTimeoutFactor), selection));
      own.may_search = target.device.simulated && !own.is_filtered && !request.shapes_only;
    } catch (const check::Stop& stop) {
      throw Error(Exit::kFailed, fmt::format("the suite of {} did not list its cases: {}", kernel.op,
                                             stop.outcome.reason()));
    }
  }
  return plan;
}

}  // namespace kg::job
