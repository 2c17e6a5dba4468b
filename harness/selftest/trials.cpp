#include "selftest/trials.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "support/files.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::selftest {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kTwin = "twin";

/// Runs a command of this program on the planted bugs, where no kernelgate.toml can excuse them.
Json ask(Words words, const std::string& backend, const Settings& settings) {
  const fs::path plugin = install_root() / "lib" / ("lib" + backend + "planted.so");
  if (!fs::exists(plugin))
    throw no_verdict("this kernelgate was built without {}", plugin.filename().string());
  words.insert(words.begin(), program_path());
  words.insert(words.end(), {"--json", "--plugin", plugin});
  for (const std::string& device : settings.devices) words.insert(words.end(), {"--device", device});
  const ScratchFolder folder;
  const Finished finished = run_captured({words, folder.path()});
  Json answer = Json::parse(finished.out, nullptr, false);
  if (answer.is_object()) return answer;
  throw Error(Exit::kFailed,
              fmt::format("{} ended with code {}: {}", shell_line(words), finished.code, trim(finished.err)));
}

Words command_for(Trial trial, const Settings& settings) {
  if (trial == Trial::kTuning) return {"tune"};
  if (trial == Trial::kRoofline || trial == Trial::kWorkload) return {"bench", "--runs", "1"};
  return {"check",
          "--level",
          trial == Trial::kHuge ? "huge" : "quick",
          "--seed",
          std::to_string(settings.seed),
          "--fail-fast",
          "--shrink",
          "0"};
}

/// The op's own cases, but where a time must stand well clear of the clock's resolution or be in place.
std::string filter_for(const Bug& bug) {
  if (bug.trial == Trial::kRoofline) return fmt::format("{}/dtype=f32 rows=512 cols=4096", bug.op);
  if (bug.trial == Trial::kWorkload) return fmt::format("{}/dtype=f32 rows=32 cols=4096 alias=y:x", bug.op);
  return std::string(bug.op);
}

/// What a command's answer holds about one kernel on one device.
class Record {
 public:
  Record(const Json& answer, const Device& device, std::string_view op, std::string_view variant)
      : answer_(answer), arch_(device.arch), op_(op), variant_(variant) {}

  /// The first entry of a list that satisfies `wanted`, or null.
  template <class Predicate>
  const Json* find(const char* list, Predicate wanted) const {
    for (const Json& entry : answer_.at(list)) {
      if (entry.at("variant") == variant_ && entry.at("op") == op_ && entry.at("arch") == arch_ &&
          wanted(entry))
        return &entry;
    }
    return nullptr;
  }
  const Json* first(const char* list) const {
    return find(list, [](const Json&) { return true; });
  }
  const Json* failure() const { return first("failures"); }
  bool passed() const {
    const auto proves = [](const Json& entry) {
      return entry.at("status") == "pass" && entry.at("evidence") == true;
    };
    return find("cases", proves) != nullptr || first("tuned") != nullptr || first("timed") != nullptr;
  }
  /// Why nothing passed.
  std::string excuse() const {
    const Json* entry = find("cases", [](const Json& each) { return each.at("status") == "skipped"; });
    if (entry == nullptr) entry = first("cases");
    return entry != nullptr ? entry->at("reason").get<std::string>() : "no case ran";
  }
  std::string gap() const {
    for (const std::string gap : answer_.at("no_verdict")) {
      if (gap.starts_with(fmt::format("{} ({})", op_, variant_))) return gap;
    }
    return "";
  }

 private:
  const Json& answer_;
  std::string arch_, op_, variant_;
};

bool is_flagged(const Json* timed) {
  return timed != nullptr &&
         timed->at("note").get<std::string>().find("beats the roofline") != std::string::npos;
}

/// What caught the bug, as the name of a check and a reason; or two empty strings.
std::pair<std::string, std::string> catch_of(Trial trial, const Record& bug, const Record& twin) {
  const Json* tuned = bug.first("tuned");
  const Json* timed = bug.first("timed");
  if (trial == Trial::kTuning && (tuned == nullptr || tuned->at("time_us") != tuned->at("default_us")))
    return {};
  if (const Json* failure = bug.failure()) {
    const std::string check = failure->at("check");
    return {check.empty() ? failure->at("status").get<std::string>() : check, failure->at("reason")};
  }
  if (trial == Trial::kTuning)
    return {"retiming", "timed again, it lost to " + tuned->at("config").get<std::string>()};
  if (trial == Trial::kCoverage && !bug.gap().empty()) return {"coverage", bug.gap()};
  if (trial == Trial::kRoofline && is_flagged(timed)) return {"roofline", timed->at("note")};
  if (trial == Trial::kWorkload && timed != nullptr && twin.first("timed") != nullptr) {
    // On its own output it would take under a hundredth of the twin's time.
    const double share =
        timed->at("time_us").get<double>() / twin.first("timed")->at("time_us").get<double>();
    if (share > 0.1)
      return {"restore", fmt::format("with its input restored it takes {:.2f} times its twin's time", share)};
  }
  return {};
}

Sighting sighting_of(const Bug& planted, const Device& device, const Json& answer) {
  const Record bug(answer, device, planted.op, planted.name);
  const Record twin(answer, device, planted.op, kTwin);
  Sighting sighting{device.label(), device.shows(planted)};
  std::tie(sighting.check, sighting.reason) = catch_of(planted.trial, bug, twin);
  sighting.caught = !sighting.check.empty();
  if (const Json* failure = bug.failure()) sighting.case_name = failure->at("case");
  if (!sighting.caught) sighting.reason = bug.passed() ? "it passed" : bug.excuse();

  // Its launcher declines every case where no kernel can start early.
  if (planted.shown == Shown::kEarlyStart) sighting.able = sighting.caught || bug.passed();

  if (const Json* failure = twin.failure()) {
    sighting.twin_fault = fmt::format("{}: {}", failure->at("case").get<std::string>(),
                                      failure->at("reason").get<std::string>());
  } else if (is_flagged(twin.first("timed"))) {
    sighting.twin_fault = "it beats the roofline";
  } else if (!twin.passed() && planted.trial == Trial::kHuge) {
    sighting.able = false;  // The device has too little memory.
  } else if (!twin.passed()) {
    sighting.twin_fault = twin.excuse();
  }
  return sighting;
}

}  // namespace

bool Device::shows(const Bug& bug) const {
  const bool simulated = backend == "sim";
  if (backend == "cpu" || bug.shown == Shown::kCpu) return backend == "cpu" && bug.shown == Shown::kCpu;
  if (bug.shown == Shown::kWave32) return wave_size == 32;
  if (bug.shown == Shown::kWave64) return wave_size == 64;
  if (bug.shown == Shown::kEarlyStart) return backend == "cuda";
  if (bug.shown == Shown::kNvidiaRules) return simulated || arch.starts_with("sm_");
  return bug.shown == Shown::kAnyWave || simulated == (bug.shown == Shown::kSimulator);
}

bool Device::runs(const Bug& bug) const {
  return shows(bug) || (backend == "sim" && (bug.shown == Shown::kWave32 || bug.shown == Shown::kWave64));
}

std::vector<Device> find_devices(const std::string& backend, const Settings& settings) {
  const Json answer = ask({"devices"}, backend, settings);
  std::vector<Device> devices;
  std::string reason = "no device is selected";
  for (const Json& device : answer.at("devices")) {
    if (device.at("available") != true) {
      reason = device.at("reason");
    } else if (std::ranges::count(devices, device.at("arch").get<std::string>(), &Device::arch) == 0) {
      devices.push_back({backend, device.at("arch"), device.at("wave_size")});
    }
  }
  if (devices.empty()) throw no_verdict("{}", reason);
  return devices;
}

void run_trial(const std::vector<Result*>& results, const std::vector<Device>& devices,
               const Settings& settings) {
  Words words = command_for(results.at(0)->bug->trial, settings);
  std::set<std::string> filters;
  words.insert(words.end(), {"--variant", std::string(kTwin)});
  for (const Result* result : results) {
    words.insert(words.end(), {"--variant", std::string(result->bug->name)});
    filters.insert(filter_for(*result->bug));
  }
  for (const std::string& filter : filters) words.insert(words.end(), {"--filter", filter});

  const Json answer = ask(words, devices.at(0).backend, settings);
  for (Result* result : results) {
    for (const Device& device : devices) {
      if (device.runs(*result->bug)) result->sightings.push_back(sighting_of(*result->bug, device, answer));
    }
  }
}

}  // namespace kg::selftest
