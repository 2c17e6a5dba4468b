#include "flows/pr/checked_side.hpp"

#include <algorithm>

#include "flows/job_flow.hpp"
#include "job/result_rows.hpp"
#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

void add_declarations(const job::Target& target, const worker::KernelInfo& kernel, CheckedSide& checked) {
  for (const std::string& text : kernel.declarations) {
    checked.declarations.insert(
        fmt::format("a declaration of {} ({}): {}", kernel.op, config::without_branch(kernel.variant), text));
  }
  for (const cases::Leeway& leeway : kernel.leeway) {
    // With the backend and the branch, so that what one vendor's code was granted does not spread to the
    // other's.
    const std::string identity =
        join({target.plugin.backend, kernel.op, kernel.variant, leeway.subject}, "\n");
    checked.concessions.push_back({job::caveat_of(leeway).kind, identity, leeway.amount});
  }
}

void add_suite_fingerprints(const job::Target& target, const job::Selection& selection,
                            CheckedSide& checked) {
  target.worker->forget_device();
  for (const worker::KernelInfo& kernel : target.plugin.kernels) {
    const auto has_op = [&](const worker::SuiteInfo& suite) { return suite.op == kernel.op; };
    const auto suite = std::ranges::find_if(target.plugin.suites, has_op);
    if (suite == target.plugin.suites.end() || !may_select(selection, kernel)) continue;
    std::string& fingerprint = checked.suite_fingerprints[kernel.op];
    if (fingerprint.empty() && std::ranges::any_of(suite->libraries, is_python_file))
      fingerprint = target.worker->ask(worker::FingerprintRequest{kernel.index});
  }
  target.worker->stop();
}

}  // namespace

CheckedSide check_side(job::JobRequest request, const library::SourceIndex& index) {
  FinishedJob finished = run_job({JobKind::kCheckAndCount, std::move(request)});
  if (finished.write_error) std::rethrow_exception(finished.write_error);
  const job::Job& job = *finished.job;
  finished.found.untested.cases.clear();  // The gate finds them in the rows, and applies the exemptions.
  CheckedSide checked{.untested = finished.found.untested.all(), .runs = kernel_runs(index, finished)};
  for (const job::Target& target : job.fleet.targets) {
    for (const worker::KernelInfo& kernel : target.plugin.kernels) {
      if (may_select(job.request.selection, kernel)) add_declarations(target, kernel, checked);
    }
    add_suite_fingerprints(target, job.request.selection, checked);
  }
  for (const job::Unavailable& plugin : job.fleet.unavailable) {
    if (plugin.broken() || (plugin.choice.python && checked.trouble.empty()))
      checked.trouble = plugin.plugin.unusable;
    checked.is_broken = checked.is_broken || plugin.broken();
  }
  return checked;
}

}  // namespace kg::flows
