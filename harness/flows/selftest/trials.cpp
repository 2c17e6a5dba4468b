#include "flows/selftest/trials.hpp"

#include <algorithm>
#include <set>

#include "flows/job_flow.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

fs::path planted_plugin(Backend backend) {
  return install_root() / "lib" / ("lib" + to_text(backend) + "planted.so");
}

/// A job on the planted bugs. It reads no kernelgate.toml, so nothing can excuse them.
job::JobRequest planted_request(Backend backend, const SelftestRequest& settings) {
  const bool emulated = backend == Backend::kEmu;
  std::vector<job::PluginChoice> choices;
  for (const Backend built : emulated ? std::vector{Backend::kHip, Backend::kCuda} : std::vector{backend}) {
    const fs::path plugin =
        emulated && built == Backend::kCuda ? emulator_twin(planted_plugin(built)) : planted_plugin(built);
    if (!fs::exists(plugin)) continue;
    // Not as a plugin that the user named, which an emulated --device would bring to the emulator.
    choices.push_back({.name = plugin, .path = plugin, .replay = {"--plugin", plugin}, .emulated = emulated});
    if (settings.backends.empty()) choices.back().emulated_archs = default_emulated_archs(built);
  }
  if (choices.empty()) {
    throw no_verdict("this kernelgate was built without {}",
                     planted_plugin(emulated ? Backend::kHip : backend).filename().string());
  }
  return {.selection = {.plugins = choices, .devices = settings.devices},
          .seed = settings.seed,
          .fail_fast = true,
          .shrink_seconds = 0,
          .search_effort = 0};
}

JobOrder order_for(Method method, job::JobRequest request) {
  if (method == Method::kHuge) request.level = Level::kHuge;
  if (method == Method::kTuning) return {JobKind::kTune, request};
  if (method != Method::kRoofline && method != Method::kWorkload) return {JobKind::kCheck, request};
  request.runs = 1;
  request.configs = "tuned";
  return {JobKind::kBench, request};
}

/// The op's own cases, but where a time must stand well clear of the clock's resolution or be in place.
/// Without a GPU, the huge cases that have many rows would take minutes.
std::string filter_for(const Bug& bug, Backend backend) {
  if (bug.trial == Method::kHuge && !is_gpu(backend)) return fmt::format("{}/* rows=9 *", bug.op);
  if (bug.trial == Method::kRoofline) return fmt::format("{}/dtype=f32 rows=512 cols=4096", bug.op);
  if (bug.trial == Method::kWorkload) return fmt::format("{}/dtype=f32 rows=32 cols=4096 alias=y:x", bug.op);
  return std::string(bug.op);
}

/// The first of each kind of result that a job has for one kernel on one device. Each may be null.
struct KernelResults {
  const job::CaseResult* failure = nullptr;
  const job::TunedCase* tuned = nullptr;
  const job::TimedCase* timed = nullptr;
  const job::UntestedKernel* untested = nullptr;
  bool passed = false;
  std::string why_not_passed = "no case ran";

  KernelResults(const job::JobResults& found, const PlantedDevice& device, std::string_view op,
                std::string_view variant) {
    const auto is_own = [&](const job::Item& item) {
      return item.kernel->op == op && item.kernel->variant == variant &&
             item.target->device.arch == device.arch;
    };
    const auto first = [&](const auto& list, const auto& wanted) {
      const auto entry =
          std::ranges::find_if(list, [&](const auto& one) { return is_own(one.item) && wanted(one); });
      return entry != list.end() ? &*entry : nullptr;
    };
    const auto any = [](const auto&) { return true; };
    failure = first(found.cases, [](const auto& one) { return is_failure(one.outcome.status); });
    tuned = first(found.tuned, any);
    timed = first(found.timed, any);
    untested = first(found.untested.kernels, any);
    passed = tuned != nullptr || timed != nullptr ||
             first(found.cases, [](const auto& one) { return one.outcome.evidence; }) != nullptr;
    const job::CaseResult* telling =
        first(found.cases, [](const auto& one) { return one.outcome.status == results::Status::kSkipped; });
    if (telling == nullptr) telling = first(found.cases, any);
    if (telling != nullptr) why_not_passed = telling->outcome.reason();
  }

  bool beats_roofline() const { return timed != nullptr && timed->beats_roofline; }

  /// Null unless the tuner chose the default configuration.
  const results::TuningRow* chosen_default() const {
    if (tuned == nullptr) return nullptr;
    const auto row =
        std::ranges::find_if(tuned->rows, [](const auto& one) { return one.chosen && one.is_default; });
    return row != tuned->rows.end() ? &*row : nullptr;
  }
};

/// What caught the bug, as the name of a check and a reason; or two empty strings.
std::pair<std::string, std::string> catch_of(Method method, const KernelResults& bug,
                                             const KernelResults& twin) {
  if (method == Method::kTuning && bug.chosen_default() == nullptr) return {};
  if (bug.failure != nullptr) return {bug.failure->outcome.check_name(), bug.failure->outcome.reason()};
  if (method == Method::kTuning)
    return {"retiming", "timed again, it lost to " + bug.chosen_default()->config};
  if (method == Method::kCoverage && bug.untested != nullptr) return {"coverage", bug.untested->text};
  if (method == Method::kRoofline && bug.beats_roofline()) return {"roofline", bug.timed->rows.front().note};
  if (method == Method::kWorkload && bug.timed != nullptr && twin.timed != nullptr) {
    // On its own output it would take under a hundredth of the twin's time.
    const double share = bug.timed->typical_us() / twin.timed->typical_us();
    if (share > 0.1)
      return {"restore", fmt::format("with its input restored it takes {:.2f} times its twin's time", share)};
  }
  return {};
}

DeviceResult result_on(const Bug& planted, const PlantedDevice& device, const job::JobResults& found) {
  const KernelResults bug(found, device, planted.op, planted.name);
  const KernelResults twin(found, device, planted.op, planted.twin);
  DeviceResult result{device.label(), device.shows(planted)};
  std::tie(result.check, result.reason) = catch_of(planted.trial, bug, twin);
  result.caught = !result.check.empty();
  if (bug.failure != nullptr) result.case_name = bug.failure->item.name;
  if (!result.caught) result.reason = bug.passed ? "it passed" : bug.why_not_passed;

  // Its launcher declines every case where no kernel can start early.
  if (planted.shown == Shown::kEarlyStart) result.able = result.caught || bug.passed;

  if (twin.failure != nullptr) {
    result.twin_fault = fmt::format("{}: {}", twin.failure->item.name, twin.failure->outcome.reason());
  } else if (twin.beats_roofline()) {
    result.twin_fault = "it beats the roofline";
  } else if (!twin.passed && planted.trial == Method::kHuge) {
    result.able = false;  // The device has too little memory.
  } else if (!twin.passed) {
    result.twin_fault = twin.why_not_passed;
  }
  return result;
}

}  // namespace

bool PlantedDevice::shows(const Bug& bug) const {
  if (backend == Backend::kCpu) return bug.shown == Shown::kCpu;
  const bool simulated = backend == Backend::kSim;
  const bool emulated = is_emulated_name(arch);
  const bool nvidia = backend_of_arch(arch) == Backend::kCuda;
  switch (bug.shown) {
    case Shown::kAnyWave:
    case Shown::kHugeTensors:
      return true;
    case Shown::kWave32:
      return wave_size == 32;
    case Shown::kWave64:
      return wave_size == 64;
    case Shown::kNvidiaRules:
      return simulated || nvidia;
    case Shown::kTracking:
      return simulated || emulated;
    case Shown::kLaneMasks:
      return simulated || (emulated && nvidia);
    case Shown::kEmulatedAmd:
      return emulated && !nvidia;
    case Shown::kEmulatedNvidia:
      return emulated && nvidia;
    case Shown::kEmulatedHopper:
      return arch == "emu-sm_90";
    case Shown::kEmulatedCdna:
      return emulated && plain_arch(arch).starts_with("gfx9");
    case Shown::kEmulatedDies:
      return arch == "emu-gfx942" || arch == "emu-gfx950";
    case Shown::kEarlyStart:
      return nvidia;
    case Shown::kCpu:
      break;
  }
  return false;
}

bool PlantedDevice::runs(const Bug& bug) const {
  const bool hides_at_one_width = bug.shown == Shown::kWave32 || bug.shown == Shown::kWave64;
  return shows(bug) || (backend == Backend::kSim && hides_at_one_width);
}

std::vector<PlantedDevice> find_devices(Backend backend, const SelftestRequest& settings) {
  job::Fleet fleet = job::discover(planted_request(backend, settings).selection);
  std::vector<PlantedDevice> devices;
  std::string reason =
      fleet.unavailable.empty() ? "no device is selected" : fleet.unavailable[0].plugin.unusable;
  for (job::Target& target : fleet.targets) {
    if (!target.open()) {
      reason = target.unusable;
    } else if (std::ranges::count(devices, target.device.arch, &PlantedDevice::arch) == 0) {
      devices.push_back({backend, target.device.arch, target.device.wave_size});
    }
    target.worker->stop();
  }
  if (devices.empty()) throw no_verdict("{}", reason);
  return devices;
}

void run_trial(const std::vector<BugResult*>& results, const std::vector<PlantedDevice>& devices,
               const SelftestRequest& settings) {
  const ScratchFolder scratch;
  job::JobRequest request = planted_request(devices.at(0).backend, settings);
  request.out = scratch.path();
  std::set<std::string> filters;
  std::set<std::string_view> variants;
  for (const BugResult* result : results) {
    variants.insert({result->bug->name, result->bug->twin});
    filters.insert(filter_for(*result->bug, devices.at(0).backend));
  }
  request.selection.variants.assign(variants.begin(), variants.end());
  request.selection.filters.assign(filters.begin(), filters.end());

  const FinishedJob finished = run_job(order_for(results.at(0)->bug->trial, request));
  for (BugResult* result : results) {
    for (const PlantedDevice& device : devices) {
      if (device.runs(*result->bug))
        result->devices.push_back(result_on(*result->bug, device, finished.found));
    }
  }
}

}  // namespace kg::flows
