#include "flows/pr/changed_kernels.hpp"

#include <algorithm>

#include "library/porting.hpp"
#include "library/project_files.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

using KernelState = gate::KernelVerdict::State;

/// No compiler reads such a file, and no rule is in one.
bool cannot_affect_cpp(const fs::path& file) {
  static const std::set<fs::path> kExtensions = {".md", ".rst", ".png", ".svg", ".py", ".yml", ".yaml"};
  return kExtensions.contains(file.extension());
}

std::vector<fs::path> files_of_side(const fs::path& project, bool is_working_tree) {
  if (!fs::is_directory(project))
    return fs::exists(project) ? std::vector{fs::canonical(project)} : std::vector<fs::path>();
  return is_working_tree ? library::project_files(project) : library::files_below(project);
}

}  // namespace

ChangedKernels::ChangedKernels(const Revision& revision, const fs::path& project, const ProjectVersion& base,
                               const ProjectVersion& head)
    : revision_(revision),
      head_version_(head),
      base_(files_of_side(revision.counterpart(project), false), base.units),
      head_(files_of_side(project, true), head.units) {}

std::set<std::string> ChangedKernels::identical_bindings() const {
  // An op in Python may import anything.
  if (!head_version_.build.python_files.empty()) return {};
  const auto is_understood = [&](const fs::path& file) {
    return cannot_affect_cpp(file) || head_.is_built(file) || base_.is_built(revision_.counterpart(file));
  };
  if (!std::ranges::all_of(changed_files(revision_), is_understood)) return {};
  const std::set<std::string> before = base_.bindings(), after = head_.bindings();
  std::set<std::string> identical;
  std::ranges::copy_if(after, std::inserter(identical, identical.end()), [&](const std::string& name) {
    return before.contains(name) && base_.digest_of_binding(name) == head_.digest_of_binding(name);
  });
  // Only a kernel that runs shows that both sides work here.
  if (!identical.empty() && identical == after) identical.erase(identical.begin());
  return identical;
}

std::string ChangedKernels::why_blocked(const library::SourceKernel& kernel) const {
  for (const compile::Product& product : head_version_.build.products) {
    if (product.status != compile::BuildStatus::kFailed || product.is_suite() ||
        !product.plan.own_files.contains(kernel.file))
      continue;
    const library::Reach reach = head_.reach_of(kernel);
    const auto own = std::ranges::find_if(product.errors, [&](const translate::Remark& error) {
      const library::LineRemark place = library::remark_at(error.where, "");
      return holds_line(reach, place.file, place.line);
    });
    return fmt::format(
        "for {} by {}", product.title(),
        own != product.errors.end() ? compile::shown(own->where) + ": " + own->what : product.reason);
  }
  return "";
}

gate::KernelVerdict ChangedKernels::verdict_on(std::size_t number, const std::vector<KernelRun>& runs,
                                               const std::set<std::uint64_t>& base_digests) const {
  const library::SourceKernel& kernel = head_.kernels()[number];
  const auto verdict = [&](KernelState state, std::string reason = "") {
    return gate::KernelVerdict{kernel.name, from_top(kernel.file), kernel.line, state, std::move(reason)};
  };
  const KernelRun* run = telling_run(runs, number);
  if (run != nullptr && !run->failure.empty())
    return verdict(KernelState::kDiffers, fmt::format("on {}: {}", run->arch, run->failure));
  if (const std::string why = why_blocked(kernel); !why.empty()) return verdict(KernelState::kBlocked, why);
  if (run != nullptr) return verdict(KernelState::kAgrees);
  return verdict(base_digests.contains(head_.digest_of(kernel)) ? KernelState::kUnchanged
                                                                : KernelState::kChangedAndUnrun);
}

void ChangedKernels::judge(const std::vector<KernelRun>& runs,
                           const std::vector<config::Exemption>& exemptions,
                           gate::Comparison& outcome) const {
  std::set<std::uint64_t> base_digests;
  for (const library::SourceKernel& kernel : base_.kernels()) base_digests.insert(base_.digest_of(kernel));
  for (std::size_t number = 0; number < head_.kernels().size(); ++number) {
    gate::KernelVerdict& verdict = outcome.kernels.emplace_back(verdict_on(number, runs, base_digests));
    const bool is_changed = !base_digests.contains(head_.digest_of(head_.kernels()[number]));
    if (verdict.state == KernelState::kDiffers)
      outcome.annotations.push_back(
          {verdict.file, verdict.line, "differs", verdict.kernel + " differs " + verdict.reason, is_changed});
    // A kernel that is blocked for one arch may have run on another.
    if (!is_changed || telling_run(runs, number) != nullptr) continue;
    const results::Series series{.op = kKernelOp, .variant = verdict.file, .case_name = verdict.kernel};
    const auto exemption =
        std::ranges::find_if(exemptions, [&](const config::Exemption& one) { return one.matches(series); });
    if (exemption != exemptions.end()) {
      verdict.state = KernelState::kExempt;
      verdict.reason = exemption->reason;
      outcome.notes.push_back(
          fmt::format("{} changed and never ran, and is exempt: {}.", verdict.kernel, verdict.reason));
      continue;
    }
    outcome.inconclusive_reasons.push_back(
        fmt::format("{} at {}:{} changed, and nothing ran it.", verdict.kernel, verdict.file, verdict.line));
    outcome.annotations.push_back(
        {verdict.file, verdict.line, "never-ran",
         verdict.kernel + " changed, and nothing ran it. Give it an op or a test, or exempt it."});
  }
  annotate_results(outcome);
}

void ChangedKernels::annotate(const std::string& place, gate::Annotation annotation,
                              gate::Comparison& outcome) const {
  const library::LineRemark at = library::remark_at(place, "");
  const std::vector<fs::path> files =
      at.file.has_parent_path() ? std::vector{at.file} : head_.files_named(at.file.string());
  if (files.size() != 1 || !revision_.holds(files[0])) return;
  annotation.file = from_top(files[0]);
  annotation.line = at.line;
  outcome.annotations.push_back(std::move(annotation));
}

void ChangedKernels::annotate_results(gate::Comparison& outcome) const {
  std::set<std::string> told;
  for (const gate::Finding& finding : outcome.findings) {
    const results::CheckDetail detail = outcome.catalog->detail(finding.detail);
    const std::string where(detail.where), check(detail.check);
    if (finding.state == gate::Finding::State::kFixed || !told.insert(check + where).second) continue;
    annotate(
        where,
        {.rule = check,
         .message = fmt::format("{}: {}", outcome.catalog->series(finding.series).place(), detail.reason),
         .is_error = finding.fails},
        outcome);
  }
  for (const compile::Product& product : head_version_.build.products) {
    for (const translate::Remark& error :
         product.status == compile::BuildStatus::kFailed ? product.errors : std::vector<translate::Remark>())
      annotate(error.where,
               {.rule = "blocked", .message = product.title() + ": " + error.what, .is_error = true},
               outcome);
  }
  for (const gate::CostChange& change : outcome.costs.changes) {
    for (const cost::DearerLine& line : change.lines) {
      if (told.insert(change.after.common.arch + line.where).second)
        annotate(line.where,
                 {.rule = "dearer",
                  .message = fmt::format("On {}, in {}, this line {}.", change.after.common.arch,
                                         change.after.series().name(), line.what),
                  .is_error = change.fails},
                 outcome);
    }
  }
}

}  // namespace kg::flows
