#include "job/emulated_cases.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace kg::job {
namespace {

bool ran_on_emulator(const CaseResult& result) {
  const CaseOutcome& outcome = result.outcome;
  return result.item.target->device.emulated() && outcome.status != Status::kSkipped &&
         outcome.status != Status::kUnsupported;
}

}  // namespace

void review_emulated_cases(const Job& job, JobResults& found) {
  using Key = std::tuple<Backend, std::string_view, std::string_view, std::string_view>;
  const auto key_of = [](Backend backend, const Item& item) {
    return Key(backend, item.kernel->op, config::without_branch(item.kernel->variant), item.name);
  };
  std::set<Key> emulated;
  for (const CaseResult& result : found.cases) {
    // Only this job's own build is known to come from the same source as the simulator's.
    if (ran_on_emulator(result) && result.item.target->choice.source_changes &&
        result.outcome.cause != SkipCause::kUnable)
      emulated.insert(key_of(backend_of_arch(result.item.target->device.arch), result.item));
  }
  for (CaseResult& result : found.cases) {
    const auto ran = [&](Backend backend) { return emulated.contains(key_of(backend, result.item)); };
    result.left_to_emulator = result.outcome.cause == SkipCause::kUnable &&
                              std::ranges::any_of(result.item.target->choice.same_source_as, ran);
  }
  // An emulated device that was used accounts for its own cases, and a shard may have none of them.
  const auto is_emulated = [](const Target& target) { return target.device.emulated(); };
  if (std::ranges::none_of(job.fleet.targets, is_emulated))
    std::ranges::copy(job.request.compiled.needs_emulator, std::back_inserter(found.untested.of_job));
}

std::vector<results::CheckRow> without_emulated_kernels(std::vector<results::CheckRow> rows,
                                                        const JobResults& found) {
  std::set<std::tuple<std::string, std::string, std::string>> emulated;
  for (const CaseResult& result : found.cases) {
    const Item& item = result.item;
    if (ran_on_emulator(result))
      emulated.emplace(item.target->device.code_arch(), item.kernel->op, item.kernel->variant);
  }
  std::erase_if(rows, [&](const results::CheckRow& row) {
    const results::Common& of = row.common;
    return row.status == Status::kCompiledOnly &&
           emulated.contains({arch_of_device_for(of.arch), of.op, of.variant});
  });
  return rows;
}

}  // namespace kg::job
