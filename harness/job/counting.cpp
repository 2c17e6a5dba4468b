// The count step: each timed case on each emulated device.
#include <algorithm>

#include "cost/estimate.hpp"
#include "job/coverage.hpp"
#include "job/steps.hpp"
#include "support/hash.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

/// Gives counted lines their digests, and the paths that are shown.
class LineNamer {
 public:
  void name(cost::CountedLine& line) {
    const std::string text = text_at(line.where);
    if (!text.empty()) line.digest = hash_text(text + '\n' + text_at(line.called_at));
    for (std::string* place : {&line.where, &line.called_at})
      *place = compile::shown(fs::path(*place).lexically_normal());
  }

 private:
  std::string text_at(const std::string& place) {
    const std::size_t colon = place.rfind(':');
    if (colon == place.npos) return "";
    const auto [file, is_new] = files_.try_emplace(place.substr(0, colon));
    if (std::error_code ignored; is_new && fs::is_regular_file(file->first, ignored))
      file->second = split(read_file(file->first), '\n');
    const std::int64_t line = parse_integer(place.substr(colon + 1)).value_or(0);
    return line >= 1 && line <= std::ssize(file->second) ? std::string(trim(file->second[line - 1])) : "";
  }

  std::map<std::string, std::vector<std::string>> files_;
};

cost::CountedCall count_on(const Item& item, const std::string& config) try {
  if (!item.target->open()) return {item.target->unusable};
  return item.target->worker->ask(worker::CountRequest{item.kernel->index, item.name, config});
} catch (const check::Stop& stop) {
  return {stop.outcome.title, config};
}

std::vector<std::string> configs_to_count(const Job& job, const Item& item) {
  const std::string& asked = job.request.configs;
  if (asked == "all" && item.target->open())
    return item.target->worker->configs({item.kernel->index, item.name}).configs;
  return {asked.find('=') != asked.npos ? asked : ""};
}

JobResults count_target(const Job& job, Target& target, const TargetPlan& plan, const JobResults& checked,
                        Progress& progress) {
  JobResults found;
  LineNamer namer;
  for (const KernelPlan& kernel : plan.kernels) {
    // A kernel that hangs would take a timeout for each case.
    const bool hangs = std::ranges::any_of(checked.cases, [&](const CaseResult& result) {
      return result.item.kernel == kernel.kernel && result.outcome.check == CheckKind::kHang;
    });
    for (const worker::PlannedCase& planned : kernel.cases) {
      const Item item{&target, kernel.kernel, planned.name};
      for (const std::string& config :
           planned.excluded || hangs ? worker::Names() : configs_to_count(job, item)) {
        cost::CaseCost& own =
            found.counted.emplace_back(cost::estimate_cost(job.common(item), count_on(item, config)));
        for (cost::CountedLine& line : own.lines) namer.name(line);
      }
      progress.step(fmt::format("{} {}", target.label, kernel.kernel->op));
    }
  }
  return found;
}

}  // namespace

JobResults count_all(Job& job, const JobResults& checked) {
  const Plans plans = job.plan(Purpose::kCounting);
  if (plans.empty()) return {};
  Progress progress("count", total_size(plans));
  JobResults found = review_plans(job, plans);
  found.add(job.on_each_target(Purpose::kCounting, [&](Target& target) {
    return count_target(job, target, plans.at(&target), checked, progress);
  }));
  return found;
}

}  // namespace kg::job
