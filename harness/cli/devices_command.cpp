#include <nlohmann/json.hpp>

#include "cli/job_options.hpp"
#include "flows/calibration.hpp"
#include "support/json.hpp"
#include "support/text.hpp"
#include "support/text_table.hpp"

namespace kg::cli {
namespace {

Json plugin_json(const job::PluginChoice& choice, const worker::PluginInfo& plugin,
                 const std::string& unusable) {
  return {{"plugin", choice.name},     {"path", choice.path.string()},
          {"backend", plugin.backend}, {"available", unusable.empty()},
          {"reason", unusable},        {"compiler", plugin.compiler},
          {"runtime", plugin.runtime}, {"built_for", split(plugin.archs, '|')}};
}

Json device_json(const job::Target& target) {
  Json entry = plugin_json(target.choice, target.plugin, target.unusable);
  const worker::DeviceInfo& device = target.device;
  entry.update({{"index", device.index},
                {"device", device.name},
                {"device_id", device.id},
                {"arch", device.arch},
                {"wave_size", device.wave_size},
                {"simulated", device.simulated},
                {"emulated", device.emulated()},
                {"driver", device.driver},
                {"memory_bytes", device.memory_bytes},
                {"cache_bytes", device.cache_bytes}});
  return entry;
}

std::string device_table(const job::Fleet& fleet) {
  TextTable table({"plugin", ">#", "device", "arch", ">wave", "driver", "runtime", "state"});
  for (const job::Target& target : fleet.targets) {
    const worker::DeviceInfo& device = target.device;
    const std::string usable = device.emulated()  ? "emulated: checked, never timed"
                               : device.simulated ? "simulated: checked, never timed"
                                                  : "ready";
    table.add({target.choice.name, std::to_string(device.index), device.name, device.arch,
               std::to_string(device.wave_size), device.driver, target.plugin.runtime,
               target.unusable.empty() ? usable : target.unusable});
  }
  std::string text = table.empty() ? "" : table.text();
  for (const job::Unavailable& entry : fleet.unavailable) {
    const std::string archs = join(split(entry.plugin.archs, '|'), ", ");
    text += printable(fmt::format("{} is unavailable: {}{}", entry.choice.name, entry.plugin.unusable,
                                  archs.empty() ? "" : " (compiled for " + archs + ")")) +
            '\n';
  }
  return text;
}

std::string calibration_text(const flows::Calibration& result) {
  const auto works = [](const std::string& why_not) { return why_not.empty() ? "yes" : printable(why_not); };
  std::string text = fmt::format("\n{}\n  graphs: {}\n  guards: {}\n", result.target->label,
                                 works(result.why_no_graphs), works(result.why_no_guards));
  for (const auto& [timer, noise] : result.noise_pct)
    text += fmt::format("  noise between runs, {} timer: {:.2f}%\n", timer_name(timer), noise);
  if (!result.timer) return text + "  no case could be timed\n";
  return text +
         fmt::format("  timer: {}\n  suggested floor: floor_pct = {} under [gate] in kernelgate.toml\n",
                     timer_name(*result.timer), result.floor_pct);
}

struct DevicesCommand {
  JobOptions shared;
  bool calibrate = false;

  void declare(Options& options) {
    shared.declare_targets(options);
    options.flag("--calibrate", calibrate,
                 "Try graphs and guards, measure noise, store the best timer and suggest a floor");
    options.integer("--runs", shared.settings.runs, 3, 10'000, "Fresh processes to calibrate with");
  }

  Exit run() const {
    job::JobRequest request = shared.resolved();
    // The emulator's devices are there for the user's code, whichever archs the bundled kernels have.
    std::vector<job::PluginChoice>& choices = request.selection.plugins;
    const auto both_emulated = [](const auto& one, const auto& next) {
      return one.emulated && next.emulated;
    };
    choices.erase(std::unique(choices.begin(), choices.end(), both_emulated), choices.end());
    for (job::PluginChoice& choice : choices) {
      if (choice.emulated) choice.path = emulator_library();
    }
    job::Job job(std::move(request));
    const std::vector<flows::Calibration> calibrations =
        calibrate ? flows::calibrate(job) : std::vector<flows::Calibration>();
    Json document = {{"devices", Json::array()}};
    bool lacking = job.fleet.targets.empty() ||
                   (calibrate && std::ranges::none_of(calibrations,
                                                      [](const auto& one) { return one.timer.has_value(); }));
    for (job::Target& target : job.fleet.targets) {
      lacking = (!target.open() && target.choice.named) || lacking;
      target.worker->stop();
      document["devices"].push_back(device_json(target));
    }
    for (const job::Unavailable& entry : job.fleet.unavailable) {
      lacking = lacking || entry.choice.named;
      document["devices"].push_back(plugin_json(entry.choice, entry.plugin, entry.plugin.unusable));
    }
    std::string text = device_table(job.fleet);
    for (const flows::Calibration& result : calibrations) {
      text += calibration_text(result);
      const auto chosen = result.timer;
      Json noise_pct = Json::object();
      for (const auto& [timer, noise] : result.noise_pct) noise_pct[timer_name(timer)] = noise;
      document["calibration"].push_back({{"backend", result.target->plugin.backend},
                                         {"device", result.target->device.name},
                                         {"arch", result.target->device.arch},
                                         {"graphs", result.why_no_graphs.empty()},
                                         {"guards", result.why_no_guards.empty()},
                                         {"noise_pct", noise_pct},
                                         {"timer", chosen ? timer_name(*chosen) : ""},
                                         {"floor_pct", result.floor_pct}});
    }
    if (calibrate && calibrations.empty()) text += "nothing to calibrate: no device here can be timed\n";
    fmt::print("{}", shared.json ? json_text(document) : text.empty() ? "no device matches\n" : text);
    return worst(job.exit_code({}), lacking ? Exit::kNoVerdict : Exit::kPassed);
  }
};

[[maybe_unused]] const bool kDevicesRegistered =
    register_command<DevicesCommand>("devices", "Show each plugin and device, or why it is unavailable",
                                     {"kernelgate devices", "kernelgate devices --plugin ./libmine.so",
                                      "kernelgate devices --plugin hip --calibrate"});

}  // namespace
}  // namespace kg::cli
