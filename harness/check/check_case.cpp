#include "check/check_case.hpp"

#include "check/sampled_blocks.hpp"
#include "check/sparse.hpp"
#include "check/trial.hpp"
#include "check/used_rows.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"

namespace kg::check {
namespace {

/// Past either of these, a sample of the items is verified instead of every element.
constexpr double kMostBytesOnHost = 160 << 20;
constexpr double kMostCostOnHost = 4e8;
/// A launcher may take another path for a large case, so this admits the full level's large ones, and any
/// that stands in for a case outside a kernel's limits.
constexpr double kMostCostOfEveryStep = 2e7;
/// An item is often a block, and without a GPU the time goes with the threads, however little each one does.
constexpr std::int64_t kMostItemsOfEverySimulatedStep = 10'000;
/// So many items would take minutes without a GPU, so a sample of the blocks is tried first.
constexpr std::int64_t kLeastItemsToSample = 1 << 22;

/// Why a further configuration did not run; nothing if it ran and failed. A launcher may decline one, as
/// `supports` may, and so may a device that has too few registers for its threads. The tuner never chooses
/// such a one.
std::optional<SkipCause> why_config_did_not_run(const CaseOutcome& outcome) {
  if (!results::is_failure(outcome.status)) return outcome.cause;
  if (outcome.out_of_resources) return SkipCause::kRefused;
  return std::nullopt;
}

void run_trial(const Subject& subject, Trial& trial, bool first) {
  const cases::Problem& problem = subject.problem;
  const bool simulated = subject.context.device.simulated();
  if (static_cast<double>(problem.footprint()) > kMostBytesOnHost || problem.cost() > kMostCostOnHost) {
    if (problem.source.poisons_ignored)
      throw not_run(Status::kSkipped, "too big to find what the op ignores");
    if (fills_only_used_rows(subject.context.device, problem)) return trial.call_on_used_rows();
    trial.call_sampled(Edge::kEnd, Poison::kNaN);
    if (first && !simulated) trial.call_sampled(Edge::kStart, Poison::kNumber);
    return;
  }
  trial.call(Edge::kEnd, Poison::kNaN);
  if (problem.source.poisons_ignored) return trial.call_with_ignored_poisoned();
  // The first poison is NaN, so it cannot show that a NaN was never written.
  const bool has_nan =
      (problem.source.values & (KG_VALUES_SPECIAL | KG_VALUES_CODES | KG_VALUES_MASKED)) != 0;
  const bool slow = problem.cost() > kMostCostOfEveryStep ||
                    (simulated && problem.work.items > kMostItemsOfEverySimulatedStep);
  if ((!first || slow) && !has_nan) return;
  trial.call(Edge::kStart, Poison::kNumber);
  if (!first) return;
  trial.call_with_new_data();
  trial.call_again();
}

/// Throws Stop, as skipped, if the device has too little memory for the case.
void require_room(const loader::Device& device, const cases::Problem& problem) {
  if (fills_only_used_rows(device, problem)) return;
  require_memory(device, static_cast<double>(sparse_bytes(device, problem).value_or(problem.footprint())));
}

bool has_room(const loader::Device& device, const cases::Problem& problem) try {
  require_room(device, problem);
  return true;
} catch (const Stop&) {
  return false;
}

/// Returns false if the case is to be run whole instead.
bool check_by_sample(Subject& subject, const TunableValues& config) {
  const loader::Device& device = subject.context.device;
  if (!can_sample_blocks(device, subject.problem)) return false;
  const bool fits = has_room(device, subject.problem);
  if (fits && subject.problem.work.items < kLeastItemsToSample) return false;
  try {
    check_sampled_blocks(subject, config);
  } catch (const Stop& stop) {
    if (fits && stop.outcome.cause == SkipCause::kUnable) return false;
    throw;
  }
  return true;
}

std::uint64_t digest_of(const Packed& results) {
  std::uint64_t digest = 0;
  for (const Bytes& tensor : results) digest = hash({tensor.data(), tensor.size()}, digest);
  return digest;
}

std::vector<std::uint32_t> take_used_waivers(const loader::Device& device) {
  const auto next = device.services().next_used_waiver;
  std::vector<std::uint32_t> used;
  for (std::uint32_t index = 0; next != nullptr && next(&index) != 0;) used.push_back(index);
  return used;
}

}  // namespace

std::vector<TunableValues> configs_to_check(const Context& context, const loader::Kernel& kernel,
                                            const cases::Problem& problem, const std::string& choice) {
  if (choice == "all") return supported_configs(context, kernel, problem, SIZE_MAX);
  std::vector<TunableValues> configs = supported_configs(context, kernel, problem, 1);
  if (choice == "default") return configs;
  if (choice == "sample") {
    // Another configuration of a kernel that is compiled per case would be another build.
    if (kernel.table.instance != nullptr) return configs;
    for (const TunableValues& other :
         supported_configs(context, kernel, problem, 2, hash(problem.source.name()))) {
      if (configs.size() == 1 && other != configs[0]) configs.push_back(other);
    }
    return configs;
  }
  const auto named = parse_config(kernel, choice);
  if (!named) throw Stop(unsupported(SkipCause::kDeclared, fmt::format("has no configuration '{}'", choice)));
  const std::string refusal = Launcher(context, kernel, problem, *named).refusal();
  if (!refusal.empty()) throw Stop(unsupported(SkipCause::kRefused, refusal));
  return {*named};
}

double timeout_factor_for(const loader::Device& device, const cases::Problem& problem) {
  // The simulator and the emulator find an endless kernel by themselves, and may be slow on a sound one.
  return device.simulated() ? 10 + problem.cost() / 1e6 : 1 + problem.cost() / 1e8;
}

void require_memory(const loader::Device& device, double bytes) {
  // A device that shares the host's memory must leave room for the harness, and the system would sooner
  // kill the process than refuse.
  const double spare =
      static_cast<double>(device.info().memory_bytes) * (device.has_own_memory() ? 0.95 : 0.5);
  if (spare == 0 || bytes <= spare) return;
  throw not_run(Status::kSkipped,
                fmt::format("too big for the device: needs {:.1f} GB, and {:.1f} GB can be spared",
                            bytes / 1e9, spare / 1e9));
}

CaseOutcome check_case(const Context& context, Arenas& arenas, const loader::Kernel& kernel,
                       const cases::Case& c, std::uint64_t seed, const std::string& configs, Steps steps) {
  CaseOutcome outcome;
  std::string running;
  std::set<std::string> notes;
  try {
    const cases::Problem problem = cases::describe(c, &kernel);
    const std::vector<TunableValues> chosen = configs_to_check(context, kernel, problem, configs);
    Subject subject{context, arenas, kernel, problem, seed};
    const bool named = configs.find('=') != std::string::npos;
    for (const TunableValues& config : chosen) {
      const bool first = &config == chosen.data();
      running = first && !named ? "" : config_text(kernel, config);
      context.announce(running, timeout_factor_for(context.device, problem));
      try {
        if (check_by_sample(subject, config)) continue;
        require_room(context.device, problem);
        Trial trial(subject, config);
        run_trial(subject, trial, first && steps == Steps::kAll);
        notes.insert(trial.notes().begin(), trial.notes().end());
      } catch (...) {
        const CaseOutcome stopped = outcome_of_exception();
        const std::optional<SkipCause> cause = why_config_did_not_run(stopped);
        if (first || !cause) throw;
        // A refusal is a limit of the kernel, and must not hide a configuration that went untested.
        if (outcome.cause == SkipCause::kUnable) continue;
        outcome.cause = *cause;
        outcome.title = fmt::format("the configuration {} did not run: {}", running, stopped.reason());
      }
    }
    outcome.bound_used = subject.verified.bound_used;
    outcome.evidence = subject.verified.evidence;
    outcome.least_error_caught = subject.verified.least_error_caught;
    outcome.narrowest_dtype = name_of(narrowest_float(problem));
    if (context.device.simulated() && subject.right) outcome.result_digest = digest_of(*subject.right);
    if (subject.verified.nonzero && !outcome.evidence) {
      outcome = skipped(SkipCause::kNoEvidence, "no evidence: the bound would admit all zeros");
    }
  } catch (...) {
    outcome = outcome_of_exception();
    outcome.config = running;
  }
  outcome.has_ordinary_values = c.has_ordinary_values();
  outcome.notes.assign(notes.begin(), notes.end());
  outcome.used_waivers = take_used_waivers(context.device);
  if (!outcome.device_lost) arenas.trim();
  return outcome;
}

}  // namespace kg::check
