#include "selftest/selftest.hpp"

#include <algorithm>
#include <map>

#include "selftest/trials.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::selftest {
namespace {

const std::vector<std::string> kBackends = {"sim", "cuda", "hip", "cpu"};

std::string_view needs(Shown shown) {
  switch (shown) {
    case Shown::kAnyWave:
      return "a GPU or the simulator";
    case Shown::kWave32:
      return "a wave of 32 lanes";
    case Shown::kWave64:
      return "a wave of 64 lanes";
    case Shown::kNvidiaRules:
      return "an NVIDIA GPU or the simulator";
    case Shown::kSimulator:
      return "the simulator";
    case Shown::kGpu:
      return "a GPU with memory for tensors past 2^31 elements";
    case Shown::kEarlyStart:
      return "the cuda plugin, with CUDA 12.3 and sm_90";
    case Shown::kCpu:
      break;
  }
  return "the cpu plugin";
}

std::vector<Result> selected_bugs(const std::vector<std::string>& filters) {
  std::vector<Result> results;
  for (const Bug& bug : planted_bugs()) {
    const auto matches = [&](const std::string& filter) {
      return glob_match(filter, bug.name) || filter == std::to_string(bug.kind);
    };
    if (filters.empty() || std::ranges::any_of(filters, matches)) results.push_back({&bug});
  }
  if (results.empty()) throw no_verdict("no planted bug matches --filter {}", shell_line(filters));
  return results;
}

void run_backend(std::vector<Result>& results, const std::vector<Device>& devices, const Settings& settings) {
  std::map<Trial, std::vector<Result*>> by_trial;
  std::int64_t count = 0;
  for (Result& result : results) {
    if (std::ranges::none_of(devices, [&](const Device& device) { return device.runs(*result.bug); }))
      continue;
    by_trial[result.bug->trial].push_back(&result);
    ++count;
  }
  if (count > 0)
    log_line(fmt::format("selftest: {} and their twins on {}", counted(count, "bug"), devices[0].backend));
  for (const auto& [trial, bugs] : by_trial) run_trial(bugs, devices, settings);
}

}  // namespace

const Sighting* Result::catcher() const {
  const auto found = std::ranges::find_if(sightings, &Sighting::caught);
  return found != sightings.end() ? &*found : nullptr;
}

std::string_view Result::verdict() const {
  if (catcher() != nullptr) return "caught";
  return std::ranges::any_of(sightings, &Sighting::able) ? "missed" : "skipped";
}

std::string Result::reason() const {
  if (const Sighting* first = catcher()) return first->reason;
  const auto able = std::ranges::find_if(sightings, &Sighting::able);
  return able != sightings.end() ? fmt::format("on {}: {}", able->device, able->reason)
                                 : fmt::format("needs {}", needs(bug->shown));
}

std::string Result::twin_fault() const {
  for (const Sighting& sighting : sightings) {
    if (!sighting.twin_fault.empty()) return fmt::format("on {}: {}", sighting.device, sighting.twin_fault);
  }
  return "";
}

Exit Findings::exit_code() const {
  const auto failed = [](const Result& result) {
    return result.verdict() == "missed" || !result.twin_fault().empty();
  };
  if (std::ranges::any_of(results, failed)) return Exit::kFailed;
  const bool any_caught =
      std::ranges::any_of(results, [](const Result& result) { return result.catcher() != nullptr; });
  return any_caught && !lacks_named_backend ? Exit::kPassed : Exit::kNoVerdict;
}

Findings run(const Settings& settings) {
  for (const std::string& backend : settings.backends) {
    if (std::ranges::count(kBackends, backend) > 0) continue;
    throw bad_input("selftest runs its own kernels, so --plugin is one of {}, not '{}'",
                    join(kBackends, ", "), backend);
  }
  Findings findings{selected_bugs(settings.filters)};
  for (const std::string& backend : kBackends) {
    const bool named = std::ranges::count(settings.backends, backend) > 0;
    if (!named && !settings.backends.empty()) continue;
    try {
      run_backend(findings.results, find_devices(backend, settings), settings);
    } catch (const Error& error) {
      if (error.code() != Exit::kNoVerdict) throw;
      findings.unavailable.push_back(fmt::format("{}: {}", backend, error.what()));
      findings.lacks_named_backend = findings.lacks_named_backend || named;
    }
  }
  return findings;
}

}  // namespace kg::selftest
