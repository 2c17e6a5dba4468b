#include "job/support_matrix.hpp"

#include <algorithm>

#include "job/plan.hpp"
#include "loader/plugin.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

VariantSupport ask(Target& target, const worker::KernelInfo& kernel) {
  VariantSupport entry{target.plugin.backend, target.device.arch, kernel.variant, Support::kUnsupported};
  const auto& suites = target.plugin.suites;
  if (!target.open()) {
    entry.support = Support::kUnavailable;
    entry.reason = target.unusable;
  } else if (!target.runs(kernel)) {
    entry.reason = "runs only on " + join(split(kernel.archs, '|'), ", ");
  } else if (std::none_of(suites.begin(), suites.end(),
                          [&](const auto& suite) { return suite.op == kernel.op; })) {
    entry.reason = "no suite defines this op";
  } else {
    try {
      entry.reason = target.worker->ask(worker::SupportRequest{kernel.index});
    } catch (const check::Stop& stop) {
      entry.reason = stop.outcome.reason();
    }
    if (entry.reason.empty())
      entry.support = target.is_fallback(kernel) ? Support::kFallback : Support::kNative;
  }
  return entry;
}

std::string compiled_only(const worker::PluginInfo& plugin, const worker::KernelInfo& kernel) {
  std::vector<std::string> archs;
  for (const std::string& arch : split(plugin.archs, '|')) {
    if (!kernel.archs.empty() && !loader::arch_matches(kernel.archs, arch)) continue;
    archs.push_back(loader::arch_matches(kernel.fallback_on, arch) ? arch + " (fallback)" : arch);
  }
  return archs.empty() ? "not compiled for any arch that it runs on"
                       : "compiled only, for " + join(archs, ", ");
}

}  // namespace

std::string_view to_text(Support support) {
  constexpr std::string_view kNames[] = {"native", "fallback", "unsupported", "unavailable"};
  return kNames[static_cast<int>(support)];
}

Support SupportMatrix::support(const std::string& op, const std::string& backend) const {
  if (unavailable.contains(backend)) return Support::kUnavailable;
  Support best = Support::kUnsupported;
  for (const VariantSupport& entry : ops.at(op).variants) {
    if (entry.backend != backend) continue;
    if (entry.support == Support::kFallback) return Support::kFallback;
    best = std::min(best, entry.support);
  }
  return best;
}

SupportMatrix survey(Fleet& fleet, const Selection& selection) {
  SupportMatrix matrix;
  const auto add_plugin = [&](const PluginChoice& choice, const worker::PluginInfo& plugin) {
    std::string backend = choice.emulated && choice.bundled ? to_text(Backend::kEmu)
                          : plugin.backend.empty()          ? choice.name
                                                            : plugin.backend;
    if (std::count(matrix.backends.begin(), matrix.backends.end(), backend) == 0)
      matrix.backends.push_back(backend);
    for (const worker::SuiteInfo& suite : plugin.suites) {
      // A user's plugin is listed by its own kernels, not against the whole catalogue.
      const bool has = std::any_of(plugin.kernels.begin(), plugin.kernels.end(),
                                   [&](const auto& k) { return k.op == suite.op; });
      if ((choice.bundled || has) && may_select({.filters = selection.filters}, suite.op))
        matrix.ops[suite.op].summary = suite.summary;
    }
    return backend;
  };

  for (const Unavailable& entry : fleet.unavailable) {
    const std::string backend = add_plugin(entry.choice, entry.plugin);
    matrix.unavailable[backend] = entry.plugin.unusable;
    for (const worker::KernelInfo& kernel : entry.plugin.kernels) {
      if (!may_select(selection, kernel)) continue;
      matrix.ops[kernel.op].variants.push_back(
          {backend, "", kernel.variant, Support::kUnavailable, compiled_only(entry.plugin, kernel)});
    }
  }
  for (Target& target : fleet.targets) {
    const std::string backend = add_plugin(target.choice, target.plugin);
    if (!target.open()) matrix.unavailable[backend] = target.unusable;
    for (const worker::KernelInfo& kernel : target.plugin.kernels) {
      if (may_select(selection, kernel)) matrix.ops[kernel.op].variants.push_back(ask(target, kernel));
    }
    target.worker->stop();
  }
  for (const Target& target : fleet.targets) {
    if (target.unusable.empty()) matrix.unavailable.erase(target.plugin.backend);
  }
  return matrix;
}

}  // namespace kg::job
