#include "device/traced_program.hpp"

#include <algorithm>
#include <utility>

namespace kg::device {
namespace {

struct ExecutedPrograms {
  std::mutex mutex;
  std::vector<TracedProgram*> all;
};

/// It is never destroyed, since programs unload their code as they exit.
ExecutedPrograms& executed_programs() {
  static auto* one = new ExecutedPrograms;
  return *one;
}

}  // namespace

TracedProgram::~TracedProgram() {
  const std::scoped_lock lock(executed_programs().mutex);
  std::erase(executed_programs().all, this);
}

void TracedProgram::note_run(bool& has_run, Site site) {
  const std::scoped_lock lock(executed_programs().mutex);
  if (std::atomic_ref(has_run).exchange(true, std::memory_order_relaxed)) return;
  if (executed_.empty()) executed_programs().all.push_back(this);
  executed_.emplace_back(site, &has_run);
}

void TracedProgram::forget_runs() {
  const std::scoped_lock lock(executed_programs().mutex);
  for (TracedProgram* program : std::exchange(executed_programs().all, {})) {
    for (const auto& [site, has_run] : std::exchange(program->executed_, {})) *has_run = false;
  }
}

void TracedProgram::report_all(const kg_coverage_sink& sink) {
  const std::scoped_lock lock(executed_programs().mutex);
  for (TracedProgram* program : std::exchange(executed_programs().all, {})) {
    std::vector<Site> sites;
    for (const auto& [site, has_run] : std::exchange(program->executed_, {})) {
      sites.push_back(site);
      *has_run = false;
    }
    std::ranges::sort(sites);
    program->report(sites, sink);
  }
}

}  // namespace kg::device
