#include "job/fleet.hpp"

#include <algorithm>
#include <future>
#include <set>

#include "loader/plugin.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

struct Loaded {
  std::unique_ptr<worker::Worker> worker;
  worker::PluginInfo info;
};

std::unique_ptr<worker::Worker> make_worker(const PluginChoice& choice, const Fleet& fleet, double timeout) {
  return std::make_unique<worker::Worker>(worker::LoadRequest{choice.path, fleet.suites, choice.emulated,
                                                              choice.python.value_or(worker::PythonSetup())},
                                          timeout);
}

Loaded load(const PluginChoice& choice, const Fleet& fleet, double timeout) {
  Loaded loaded{make_worker(choice, fleet, timeout)};
  try {
    loaded.info = loaded.worker->load();
  } catch (const check::Stop& stop) {
    loaded.info.unusable = fmt::format("{} while loading: {}", stop.outcome.title, stop.outcome.detail);
    loaded.info.broken = true;
  }
  const bool lacks_emulator = choice.emulated && !fs::exists(emulator_library());
  if (choice.bundled && !fs::exists(choice.path) && !lacks_emulator) {
    loaded.info.unusable += "; this kernelgate was built without it";
  }
  return loaded;
}

std::vector<Loaded> load_all(const Selection& selection, const Fleet& fleet) {
  std::vector<std::future<Loaded>> loading;
  loading.reserve(selection.plugins.size());
  for (const PluginChoice& choice : selection.plugins) {
    loading.push_back(std::async(std::launch::async, [&] { return load(choice, fleet, selection.timeout); }));
  }
  std::vector<Loaded> all(loading.size());
  std::transform(loading.begin(), loading.end(), all.begin(), [](auto& one) { return one.get(); });
  return all;
}

bool holds_only_suites(const worker::PluginInfo& info) {
  return info.unusable.empty() && info.backend.empty();
}

bool is_selected(const Selection& selection, const worker::DeviceInfo& device) {
  const auto names = [&](const std::string& word) { return names_device(word, device); };
  return selection.devices.empty() || std::ranges::any_of(selection.devices, names);
}

/// A plugin for the simulator may be compiled for one wave width, and the emulator runs AMD's code only on
/// its very arch. A GPU may run code for another arch, so there the runtime decides.
bool is_built_for(const worker::PluginInfo& plugin, const worker::DeviceInfo& device) {
  const auto runs = [&](const std::string& arch) {
    return arch.starts_with("sm_") && code_runs_on(arch, device.code_arch());
  };
  return !device.simulated || plugin.archs.empty() ||
         loader::arch_matches(plugin.archs, device.code_arch()) ||
         std::ranges::any_of(split(plugin.archs, '|'), runs);
}

/// A plugin that the user named runs on the emulator if --device names an emulated device. It runs on its own
/// devices too if --device names any other.
std::vector<PluginChoice> with_emulated_choices(const Selection& selection) {
  const auto emulated_words = std::ranges::count_if(selection.devices, is_emulated_name);
  std::vector<PluginChoice> choices;
  for (const PluginChoice& choice : selection.plugins) {
    const bool may_be_for_gpu =
        choice.bundled ? is_gpu(parse_backend(choice.name).value_or(Backend::kCpu)) : !choice.source_changes;
    const bool emulates = emulated_words > 0 && choice.named && !choice.emulated && may_be_for_gpu;
    if (!emulates || emulated_words < std::ssize(selection.devices)) choices.push_back(choice);
    if (emulates) choices.push_back(choice.on_emulator());
  }
  return choices;
}

bool is_wanted(const Selection& selection, const PluginChoice& choice, const worker::DeviceInfo& device,
               const std::set<Backend>& gpus) {
  if (!is_selected(selection, device)) return false;
  const auto asks_for_it = [&](const std::string& word) {
    return is_emulated_name(word) && names_device(word, device);
  };
  if (!choice.emulated || std::ranges::any_of(selection.devices, asks_for_it)) return true;
  if (choice.only_without_gpu && !gpus.empty()) return false;
  if (choice.only_without_nvidia_gpu && gpus.contains(Backend::kCuda)) return false;
  return choice.emulated_archs.empty() || std::ranges::count(choice.emulated_archs, device.code_arch()) > 0;
}

/// Two choices may come to the same, as hip and emu do inside `kernelgate exec`.
bool has_target(const Fleet& fleet, const PluginChoice& choice, const worker::DeviceInfo& device) {
  return std::ranges::any_of(fleet.targets, [&](const Target& target) {
    return target.choice.on_emulator().path == choice.on_emulator().path &&
           target.choice.emulated != choice.emulated && target.device.arch == device.arch;
  });
}

Unavailable lacking_code(PluginChoice choice, worker::PluginInfo plugin, const worker::DeviceInfo& device) {
  choice.named = true;
  plugin.unusable = fmt::format("no code for {}: it was built for {}; build it again with {} among its archs",
                                device.name, join(split(plugin.archs, '|'), ", "), device.code_arch());
  return {std::move(choice), std::move(plugin)};
}

/// Adds `more` to each label that another target shares, where that tells them apart.
void tell_apart(std::deque<Target>& targets, const std::function<std::string(const Target&)>& more) {
  std::vector<std::string> labels;
  for (const Target& target : targets) {
    const auto differs = [&](const Target& other) {
      return other.label == target.label && more(other) != more(target);
    };
    labels.push_back(std::any_of(targets.begin(), targets.end(), differs) ? target.label + more(target)
                                                                          : target.label);
  }
  for (std::size_t i = 0; i < labels.size(); ++i) targets[i].label = labels[i];
}

void run_lanes(const std::vector<std::vector<Target*>>& lanes, Purpose purpose,
               const std::function<void(Target&)>& work) {
  const auto run_lane = [&](const std::vector<Target*>& lane) {
    const worker::DeviceInfo& device = lane[0]->device;
    // Checking on a GPU would disturb another job's timing there. The host's cores are shared anyway.
    std::optional<FileLock> lock;
    if (device.gpu || purpose == Purpose::kTiming) {
      const std::string folder = environment("KERNELGATE_LOCK_DIR");
      lock.emplace(fs::path(folder.empty() ? "/tmp" : folder) /
                       fmt::format("kernelgate-{}.lock", hash_text(device.id)),
                   fmt::format("waiting for another job to leave {}", device.name));
    }
    for (Target* target : lane) {
      work(*target);
      target->worker->stop();
    }
  };
  std::vector<std::future<void>> running;
  running.reserve(lanes.size());
  for (const auto& lane : lanes) running.push_back(std::async(std::launch::async, [&] { run_lane(lane); }));
  for (auto& lane : running) lane.get();
}

}  // namespace

bool names_device(const std::string& word, const worker::DeviceInfo& device) {
  return word == std::to_string(device.index) || word == device.id || glob_match(word, device.arch) ||
         glob_match(word, device.name);
}

bool Target::runs(const worker::KernelInfo& kernel) const {
  return kernel.archs.empty() || loader::arch_matches(kernel.archs, device.code_arch());
}

bool Target::is_fallback(const worker::KernelInfo& kernel) const {
  return loader::arch_matches(kernel.fallback_on, device.code_arch());
}

bool Target::has_siblings(const worker::KernelInfo& kernel) const {
  return std::count_if(plugin.kernels.begin(), plugin.kernels.end(),
                       [&](const auto& k) { return k.op == kernel.op; }) > 1;
}

std::string Target::name_of(const worker::KernelInfo& kernel) const {
  return has_siblings(kernel) ? fmt::format("{} ({})", kernel.op, kernel.variant) : kernel.op;
}

bool Target::open() {
  try {
    if (unusable.empty()) worker->open(device.index);
  } catch (const worker::CannotOpen& error) {
    unusable = error.what();
  } catch (const check::Stop& stop) {
    unusable = fmt::format("{} while opening the device: {}", stop.outcome.title, stop.outcome.detail);
  }
  return unusable.empty();
}

Fleet discover(Selection selection) {
  selection.plugins = with_emulated_choices(selection);
  Fleet fleet{.suites = selection.suites};
  std::vector<Loaded> loaded = load_all(selection, fleet);
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    const std::string path = selection.plugins[i].path;
    if (holds_only_suites(loaded[i].info) && std::ranges::count(fleet.suites, path) == 0)
      fleet.suites.push_back(path);
  }
  if (fleet.suites != selection.suites) loaded = load_all(selection, fleet);
  std::set<Backend> gpus;
  for (const Loaded& one : loaded) {
    for (const worker::DeviceInfo& device : one.info.devices) {
      if (device.gpu) gpus.insert(backend_of_arch(device.arch));
    }
  }

  for (std::size_t i = 0; i < loaded.size(); ++i) {
    const PluginChoice& choice = selection.plugins[i];
    auto& [worker, info] = loaded[i];
    if (!info.unusable.empty()) fleet.unavailable.push_back({choice, info});
    for (const worker::DeviceInfo& device : info.devices) {
      if (!is_wanted(selection, choice, device, gpus) || has_target(fleet, choice, device)) continue;
      if (!is_built_for(info, device)) {
        // Sources that this job built may be spread over a plugin for each arch.
        if (device.emulated() && !choice.source_changes &&
            std::ranges::count(selection.devices, device.name) > 0)
          fleet.unavailable.push_back(lacking_code(choice, info, device));
        continue;
      }
      if (!worker) worker = make_worker(choice, fleet, selection.timeout);
      fleet.targets.push_back(
          {choice, info, device, std::exchange(worker, nullptr), info.backend + " " + device.arch});
    }
  }
  tell_apart(fleet.targets, [](const Target& target) { return fmt::format(" #{}", target.device.index); });
  for (Target& target : fleet.targets) {
    if (!target.plugin.note.empty()) target.label += fmt::format(" ({})", target.plugin.note);
  }
  tell_apart(fleet.targets, [](const Target& target) { return fmt::format(" ({})", target.choice.name); });
  return fleet;
}

void for_each_target(Fleet& fleet, Purpose purpose, const std::function<void(Target&)>& work) {
  std::map<std::string, std::vector<Target*>> by_device;
  for (Target& target : fleet.targets) {
    if (!serves(target, purpose)) continue;
    by_device[target.device.simulated ? target.label : target.device.id].push_back(&target);
  }
  std::vector<std::vector<Target*>> first;
  std::vector<std::vector<Target*>> last;
  for (auto& [id, lane] : by_device)
    (purpose == Purpose::kTiming && !lane[0]->device.gpu ? last : first).push_back(lane);
  run_lanes(first, purpose, work);
  run_lanes(last, purpose, work);
}

}  // namespace kg::job
