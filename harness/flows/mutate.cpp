#include "flows/mutate.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <kernelgate/parallel.hpp>

#include "flows/job_flow.hpp"
#include "support/hash.hpp"
#include "support/progress.hpp"
#include "support/python.hpp"
#include "support/text.hpp"
#include "table/encoding.hpp"

namespace kg::flows {
namespace {

/// The digest of each fixed case that passed. Another build's search may find other cases.
using PassedCases = std::map<std::string, std::uint64_t>;

PassedCases passed_cases(const job::JobResults& found) {
  PassedCases passed;
  for (const job::CaseResult& result : found.cases) {
    if (!result.is_searched && result.outcome.status == results::Status::kPass)
      passed[result.item.key()] = result.outcome.result_digest;
  }
  return passed;
}

FinishedJob check_quietly(job::JobRequest request) {
  const ScratchFolder scratch;
  request.out = scratch.path();
  request.tests.reset();
  request.fail_fast = true;
  request.shrink_seconds = 0;
  return run_job({JobKind::kCheck, std::move(request)});
}

std::string first_problem(const FinishedJob& finished) {
  if (!finished.found.failures.empty()) {
    const job::CaseResult& first = finished.found.failures.front().first;
    return fmt::format("{}/{}: {}", first.item.kernel->op, first.item.name, first.outcome.title);
  }
  const std::vector<std::string> untested = finished.found.untested.all();
  return !untested.empty() ? untested.front() : "`kernelgate check` shows why";
}

std::string text_of_source(const fs::path& file) { return table::decode(read_file(file), file.string()); }

/// Those on lines that were compiled to some code.
std::vector<Mutant> possible_mutants(const coverage::SourceCoverage& coverage,
                                     const std::vector<std::string>& patterns) {
  std::vector<Mutant> mutants;
  for (const auto& [path, file] : coverage.files) {
    const auto names_it = [&](const std::string& pattern) {
      return glob_match(pattern, path) || glob_match("*/" + pattern, path);
    };
    if (file.digest.empty() || (!patterns.empty() && std::ranges::none_of(patterns, names_it))) continue;
    const std::string text = text_of_source(path);
    const std::vector<std::string> lines = split(text, '\n');
    for (const translate::Mutation& mutation :
         translate::find_mutations(translate::Tokens(text), is_python_file(path))) {
      if (file.lines.contains(mutation.line) && mutation.line <= std::ssize(lines))
        mutants.push_back({path, mutation, std::string(trim(lines[mutation.line - 1]))});
    }
  }
  return mutants;
}

/// An edit elsewhere in the source leaves the draw mostly as it was.
void keep_drawn(std::vector<Mutant>& mutants, std::int64_t count, std::uint64_t seed) {
  std::ranges::stable_sort(mutants, {}, [&](const Mutant& one) {
    return hash(fmt::format("{} {} {}", one.source_line, one.mutation.column, one.mutation.after), seed);
  });
  mutants.resize(std::min(std::ssize(mutants), count));
  std::ranges::stable_sort(mutants, {},
                           [](const Mutant& one) { return std::tie(one.file, one.mutation.offset); });
}

void check_mutant(job::JobRequest built, const PassedCases& originally, Mutant& mutant) try {
  mutant.fate = MutantFate::kCaught;
  const FinishedJob finished = check_quietly(std::move(built));
  if (finished.exit_code() != Exit::kPassed) {
    const std::vector<job::Failure>& failures = finished.found.failures;
    mutant.check = failures.empty() ? "untested" : failures.front().first.outcome.check_name();
    mutant.reason = first_problem(finished);
    return;
  }
  const PassedCases now = passed_cases(finished.found);
  if (const auto lost =
          std::ranges::count_if(originally, [&](const auto& one) { return !now.contains(one.first); })) {
    mutant.check = "lost";
    mutant.reason = fmt::format("the gate would miss {} that passed before", counted(lost, "case"));
    return;
  }
  const auto is_same = [&](const auto& one) { return now.at(one.first) == one.second; };
  mutant.fate =
      std::ranges::all_of(originally, is_same) ? MutantFate::kSameResults : MutantFate::kChangesResults;
} catch (const Error& error) {
  // The original had no such error, so the mutant is its cause.
  mutant.check = "untested";
  mutant.reason = error.what();
}

void try_mutant(const MutateRequest& request, const PassedCases& originally, Mutant& mutant) {
  const ScratchFolder scratch;
  const translate::EditedFile edit{fs::absolute(mutant.file), scratch.path() / "mutant"};
  write_file(edit.edited, mutant.mutation.applied_to(text_of_source(mutant.file)));
  job::JobRequest built = request.build(edit);
  mutant.fate = MutantFate::kDoesNotCompile;
  if (built.compiled.exit != Exit::kFailed) check_mutant(std::move(built), originally, mutant);
}

}  // namespace

std::string_view to_text(MutantFate fate) {
  constexpr std::array<std::string_view, 5> kNames = {"caught", "changes_results", "same_results",
                                                      "never_ran", "does_not_compile"};
  return kNames.at(static_cast<std::size_t>(fate));
}

std::int64_t MutateResults::count(MutantFate fate) const {
  return std::ranges::count(mutants, fate, &Mutant::fate);
}

double MutateResults::percent_caught() const {
  const std::int64_t compiled = std::ssize(mutants) - count(MutantFate::kDoesNotCompile);
  return 100.0 * static_cast<double>(count(MutantFate::kCaught)) /
         static_cast<double>(std::max<std::int64_t>(compiled, 1));
}

MutateResults run_mutants(const MutateRequest& request) {
  job::JobRequest unchanged = request.build({});
  if (unchanged.compiled.build == nullptr) throw bad_input("name the sources of the kernels to change");
  const FinishedJob original = check_quietly(std::move(unchanged));
  if (original.exit_code() != Exit::kPassed)
    throw Error(original.exit_code(), "the kernels do not pass as they are: " + first_problem(original));
  const coverage::SourceCoverage& coverage = original.found.coverage;
  if (coverage.files.empty())
    throw no_verdict(
        "no line of the sources ran on the simulator or the emulator, so none is known to be a kernel's");
  const PassedCases originally = passed_cases(original.found);

  MutateResults results{.mutants = possible_mutants(coverage, request.files)};
  results.possible = std::ssize(results.mutants);
  if (results.mutants.empty()) throw no_verdict("the selected files have no code that could be changed");
  keep_drawn(results.mutants, request.count, original.job->request.seed);

  Progress progress("mutate", std::ssize(results.mutants));
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = 0; (i = next++) < results.mutants.size();) {
      Mutant& mutant = results.mutants[i];
      if (coverage.files.at(mutant.file).lines.at(mutant.mutation.line))
        try_mutant(request, originally, mutant);
      progress.step(fmt::format("{}:{}", mutant.file, mutant.mutation.line));
    }
  };
  std::vector<std::future<void>> threads(host_cores());
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  return results;
}

}  // namespace kg::flows
