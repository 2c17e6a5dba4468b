#include "job/tracing.hpp"

#include <algorithm>

#include "support/hash.hpp"

namespace kg::job {
namespace {

std::string configs_for(const worker::PlannedCase& planned, const std::string& asked, bool is_probe) {
  if (!planned.config.empty()) return planned.config;
  if (asked != "sample") return asked;
  // The search tries the other configurations itself.
  if (is_probe) return "default";
  return planned.is_kept ? "all" : asked;
}

}  // namespace

TracedCase TracingChecker::check(const worker::KernelInfo& kernel, const worker::PlannedCase& planned,
                                 check::Steps steps) {
  const Item item{&target_, &kernel, planned.name};
  const bool is_probe = steps == check::Steps::kFirst;
  const std::string key = (is_probe ? "probe" : "check") + planned.config + "\n" + item.key();
  CaseOutcome outcome;
  if (const auto kept = job_.journal.find(key)) {
    outcome = wire::decoded<CaseOutcome>(*kept);
  } else if (const auto refusal = job_.refusal(item)) {
    outcome = *refusal;
  } else {
    outcome = target_.worker->check({.kernel = kernel.index,
                                     .name = planned.name,
                                     .seed = static_cast<std::uint64_t>(job_.request.seed),
                                     .configs = configs_for(planned, job_.request.configs, is_probe),
                                     .is_traced = target_.device.simulated,
                                     .steps = steps});
    job_.journal.record(key, wire::encoded(outcome));
  }
  coverage::CodeTrace trace = std::exchange(outcome.trace, {});
  // A size may have passed a threshold in one instance, and yet never in another.
  constexpr std::int64_t kLeastThreshold = 256;
  std::uint64_t functions = 0;
  for (const coverage::PiecesRun& ran : trace.ran) functions ^= ran.function;
  for (auto& [place, left, right] : trace.comparisons)
    place ^= std::max(left, right) >= kLeastThreshold ? functions : 0;
  return {planned, std::move(outcome), code_.add(trace), std::move(trace.comparisons)};
}

coverage::SourceCoverage TracingChecker::coverage(const TargetPlan& plan) const {
  const bool has_every_kernel = plan.kernels.size() == target_.plugin.kernels.size() &&
                                std::ranges::none_of(plan.kernels, &KernelPlan::is_filtered);
  coverage::SourceCoverage shown;
  for (auto& [path, file] : code_.coverage(has_every_kernel).files) {
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) file.digest = hash_text(read_file(path));
    shown.files[compile::shown(path)] = std::move(file);
  }
  return shown;
}

}  // namespace kg::job
