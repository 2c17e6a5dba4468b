#include "flows/selftest/selftest.hpp"

#include <algorithm>
#include <map>

#include "flows/selftest/trials.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

std::string_view needs(Shown shown) {
  switch (shown) {
    case Shown::kAnyWave:
      return "a GPU, the simulator or the emulator";
    case Shown::kWave32:
      return "a wave of 32 lanes";
    case Shown::kWave64:
      return "a wave of 64 lanes";
    case Shown::kNvidiaRules:
      return "an NVIDIA GPU or the simulator";
    case Shown::kLaneMasks:
      return "the simulator, emu-sm_80 or emu-sm_90";
    case Shown::kTracking:
      return "the simulator or the emulator";
    case Shown::kEmulatedNvidia:
      return "emu-sm_80 or emu-sm_90";
    case Shown::kEmulatedHopper:
      return "emu-sm_90";
    case Shown::kEmulatedAmd:
      return "an emulated AMD GPU";
    case Shown::kEmulatedCdna:
      return "emu-gfx90a, emu-gfx942 or emu-gfx950";
    case Shown::kEmulatedDies:
      return "emu-gfx942 or emu-gfx950";
    case Shown::kHugeTensors:
      return "a GPU, the simulator or the emulator, with room for tensors that span 2^31 elements";
    case Shown::kEarlyStart:
      return "sm_90 or emu-sm_90, with CUDA 12.3";
    case Shown::kCpu:
      break;
  }
  return "the cpu plugin";
}

std::vector<BugResult> selected_bugs(const std::vector<std::string>& filters) {
  std::vector<BugResult> results;
  for (const Bug& bug : planted_bugs()) {
    const auto matches = [&](const std::string& filter) {
      return glob_match(filter, bug.name) || filter == std::to_string(bug.kind);
    };
    if (filters.empty() || std::ranges::any_of(filters, matches)) results.push_back({&bug});
  }
  if (results.empty()) throw no_verdict("no planted bug matches --filter {}", shell_line(filters));
  return results;
}

void run_backend(std::vector<BugResult>& results, const std::vector<PlantedDevice>& devices,
                 const SelftestRequest& settings) {
  std::map<Method, std::vector<BugResult*>> by_trial;
  std::int64_t count = 0;
  for (BugResult& result : results) {
    if (std::ranges::none_of(devices, [&](const PlantedDevice& device) { return device.runs(*result.bug); }))
      continue;
    by_trial[result.bug->trial].push_back(&result);
    ++count;
  }
  if (count > 0)
    log_line(fmt::format("selftest: {} and their twins on {}", counted(count, "bug"),
                         to_text(devices[0].backend)));
  for (const auto& [trial, bugs] : by_trial) run_trial(bugs, devices, settings);
}

}  // namespace

const DeviceResult* BugResult::catcher() const {
  const auto found = std::ranges::find_if(devices, &DeviceResult::caught);
  return found != devices.end() ? &*found : nullptr;
}

std::string_view to_text(BugState state) {
  return state == BugState::kCaught ? "caught" : state == BugState::kMissed ? "missed" : "skipped";
}

BugState BugResult::state() const {
  if (catcher() != nullptr) return BugState::kCaught;
  return std::ranges::any_of(devices, &DeviceResult::able) ? BugState::kMissed : BugState::kSkipped;
}

std::string BugResult::reason() const {
  if (const DeviceResult* first = catcher()) return first->reason;
  const auto able = std::ranges::find_if(devices, &DeviceResult::able);
  return able != devices.end() ? fmt::format("on {}: {}", able->device, able->reason)
                               : fmt::format("needs {}", needs(bug->shown));
}

std::string BugResult::twin_fault() const {
  for (const DeviceResult& on_device : devices) {
    if (!on_device.twin_fault.empty())
      return fmt::format("on {}: {}", on_device.device, on_device.twin_fault);
  }
  return "";
}

Exit SelftestResults::exit_code() const {
  const auto failed = [](const BugResult& result) {
    return result.state() == BugState::kMissed || !result.twin_fault().empty();
  };
  if (std::ranges::any_of(results, failed)) return Exit::kFailed;
  const bool any_caught =
      std::ranges::any_of(results, [](const BugResult& result) { return result.catcher() != nullptr; });
  return any_caught && !lacks_named_backend ? Exit::kPassed : Exit::kNoVerdict;
}

SelftestResults run_selftest(const SelftestRequest& settings) {
  SelftestResults findings{selected_bugs(settings.filters)};
  // The simulator and the emulator first, since their findings name the source line.
  std::array backends = kBackends;
  std::ranges::stable_partition(
      backends, [](Backend backend) { return backend == Backend::kSim || backend == Backend::kEmu; });
  for (const Backend backend : backends) {
    const bool named = std::ranges::count(settings.backends, backend) > 0;
    if (!named && !settings.backends.empty()) continue;
    try {
      run_backend(findings.results, find_devices(backend, settings), settings);
    } catch (const Error& error) {
      if (error.code() != Exit::kNoVerdict) throw;
      findings.unavailable.push_back(fmt::format("{}: {}", to_text(backend), error.what()));
      findings.lacks_named_backend = findings.lacks_named_backend || named;
    }
  }
  return findings;
}

}  // namespace kg::flows
