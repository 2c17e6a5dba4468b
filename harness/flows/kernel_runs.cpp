#include "flows/kernel_runs.hpp"

#include <algorithm>

#include "library/porting.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

using library::SourceIndex;
using library::SourceKernel;
using KernelNumbers = std::vector<std::uint32_t>;

template <class Test>
KernelNumbers kernels_where(const SourceIndex& index, Test test) {
  KernelNumbers found;
  for (std::uint32_t i = 0; i < index.kernels().size(); ++i) {
    if (test(index.kernels()[i])) found.push_back(i);
  }
  return found;
}

/// Those of them that pass the test, unless none does.
template <class Test>
KernelNumbers preferring(const SourceIndex& index, KernelNumbers kernels, Test test) {
  const auto is_other = [&](std::uint32_t i) { return !test(index.kernels()[i]); };
  if (!std::ranges::all_of(kernels, is_other)) std::erase_if(kernels, is_other);
  return kernels;
}

KernelNumbers kernels_on_lines(const SourceIndex& index,
                               const std::map<std::string, std::set<int>>& lines_by_file) {
  std::map<fs::path, const std::set<int>*> by_real_path;
  for (const auto& [file, lines] : lines_by_file) {
    if (!file.empty()) by_real_path[fs::weakly_canonical(file)] = &lines;
  }
  return kernels_where(index, [&](const SourceKernel& kernel) {
    const auto lines = by_real_path.find(fs::weakly_canonical(kernel.file));
    if (lines == by_real_path.end()) return false;
    // One declaration may hold several kernels, as a macro does.
    int last = kernel.declaration->last_line;
    for (const SourceKernel& next : index.kernels()) {
      if (next.declaration == kernel.declaration && next.line > kernel.line)
        last = std::min(last, next.line - 1);
    }
    return lines->second->lower_bound(kernel.line) != lines->second->upper_bound(last);
  });
}

KernelNumbers kernels_behind(const SourceIndex& index, const worker::KernelInfo& bound) {
  const library::Reach reach =
      index.reach_of_binding(fmt::format("{}/{}", bound.op, config::without_branch(bound.variant)));
  return kernels_where(
      index, [&](const SourceKernel& kernel) { return std::ranges::count(reach, kernel.declaration) > 0; });
}

void add_failure(const SourceIndex& index, const job::CaseResult& result, std::vector<KernelRun>& runs) {
  KernelNumbers suspects = kernels_on_lines(index, result.lines_run);
  // A launcher may fail before it launches anything.
  if (suspects.empty()) suspects = kernels_behind(index, *result.item.kernel);
  const library::LineRemark place = library::remark_at(result.outcome.where, "");
  if (place.line != 0) {
    suspects = preferring(index, suspects, [&](const SourceKernel& kernel) {
      const library::Reach reach = index.reach_of(kernel);
      return std::ranges::any_of(index.files_named(place.file.string()),
                                 [&](const fs::path& file) { return holds_line(reach, file, place.line); });
    });
  }
  const std::string failure =
      fmt::format("{}/{}: {}{}", result.item.kernel->op, result.item.name, result.outcome.title,
                  place.line != 0 ? " at " + result.outcome.where : "");
  for (const std::uint32_t kernel : suspects)
    runs.push_back({kernel, failure, false, result.item.target->device.code_arch()});
}

}  // namespace

std::vector<KernelRun> kernel_runs(const SourceIndex& index, const FinishedJob& checked) {
  std::vector<KernelRun> runs;
  std::set<std::pair<const worker::KernelInfo*, std::map<std::string, std::set<int>>>> failed_paths;
  std::set<const worker::KernelInfo*> passed;
  for (const job::CaseResult& result : checked.found.cases) {
    const job::Target& target = *result.item.target;
    const worker::KernelInfo& bound = *result.item.kernel;
    const bool has_failed = results::is_failure(result.outcome.status) || result.known != nullptr;
    if (has_failed && failed_paths.emplace(&bound, result.lines_run).second) add_failure(index, result, runs);
    if (result.outcome.status != results::Status::kPass || !passed.insert(&bound).second) continue;
    // A card does not tell which kernels it ran, so the source must, if nothing else has.
    const KernelNumbers kernels = target.device.simulated
                                      ? kernels_on_lines(index, checked.found.lines_of_passes.at(&bound))
                                  : checked.found.coverage.files.empty() ? kernels_behind(index, bound)
                                                                         : KernelNumbers();
    for (const std::uint32_t kernel : kernels)
      runs.push_back({kernel, "", target.is_fallback(bound), target.device.code_arch()});
  }
  return runs;
}

std::vector<KernelRun> kernel_runs(const SourceIndex& index, const ExecResults& tested) {
  std::vector<KernelRun> runs;
  for (const TestRecord& test : tested.program.tests) {
    for (const KernelRecord& launched : test.kernels) {
      const std::string reason = !launched.findings.empty() ? launched.reason() : test.reason();
      const bool has_failed = !launched.findings.empty() ||
                              (launched.started > 0 && !test.has_findings() && is_failure(test.status()));
      if (!has_failed &&
          (test.status() != results::Status::kPass || launched.status() != results::Status::kPass))
        continue;
      const std::string name = bare_name(launched.name);
      KernelNumbers same =
          kernels_where(index, [&](const SourceKernel& kernel) { return kernel.name == name; });
      same = preferring(index, same, [&](const SourceKernel& kernel) {
        return tested.program.sources.contains(kernel.file);
      });
      same = preferring(index, same, [&](const SourceKernel& kernel) {
        return launched.name.starts_with(kernel.declaration->scope + name);
      });
      for (const std::uint32_t kernel : same)
        runs.push_back({kernel, has_failed ? test.name + ": " + reason.substr(0, reason.find('\n')) : "",
                        false, std::string(plain_arch(tested.device))});
    }
  }
  return runs;
}

const KernelRun* telling_run(const std::vector<KernelRun>& runs, std::size_t kernel) {
  const KernelRun* telling = nullptr;
  for (const KernelRun& run : runs) {
    if (run.kernel == kernel && (telling == nullptr || (telling->failure.empty() && !run.failure.empty())))
      telling = &run;
  }
  return telling;
}

std::vector<library::SourceUnit> units_of(const compile::Project& project) {
  using enum translate::Vendor;
  std::vector<library::SourceUnit> units;
  for (const config::Compilation& compilation :
       {project.compilation(kNvidia, false), project.compilation(kAmd, false),
        project.compilation(kNvidia, true), project.compilation(kAmd, true),
        project.compilation(kNone, false), project.suites()}) {
    for (const fs::path& source : compilation.sources) {
      const auto is_same = [&](const library::SourceUnit& unit) {
        return unit.source == source && unit.includes == compilation.includes;
      };
      if (std::ranges::none_of(units, is_same)) units.push_back({source, compilation.includes});
    }
  }
  return units;
}

}  // namespace kg::flows
