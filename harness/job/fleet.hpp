// The plugins and devices that a job runs on.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "job/request.hpp"
#include "worker/client.hpp"

namespace kg::job {

/// One plugin on one device.
struct Target {
  PluginChoice choice;
  worker::PluginInfo plugin;
  worker::DeviceInfo device;
  std::unique_ptr<worker::Worker> worker;
  std::string label;     ///< "sim wave64", with more where two targets would read alike.
  std::string unusable;  ///< Set if the device turns out not to open.

  bool runs(const worker::KernelInfo& kernel) const;
  bool is_fallback(const worker::KernelInfo& kernel) const;
  /// "rms_norm", or "gemm (wgmma)" where the op has several variants here.
  std::string name_of(const worker::KernelInfo& kernel) const;
  bool has_siblings(const worker::KernelInfo& kernel) const;

  /// Opens the device. False, with `unusable` set, if it cannot be used.
  bool open();
};

/// A plugin that gives no target.
struct Unavailable {
  PluginChoice choice;
  worker::PluginInfo plugin;  ///< `unusable` is the reason. The rest is set if the file did load.

  bool broken() const { return plugin.broken; }
};

struct Fleet {
  std::deque<Target> targets;
  std::vector<Unavailable> unavailable;
  std::vector<std::string> suites;  ///< The selection's, and those of plugins that hold nothing else.
};

/// Whether a word given to --device selects this one.
bool names_device(const std::string& word, const worker::DeviceInfo& device);

/// Loads each plugin in a worker and lists its devices, without opening any.
Fleet discover(Selection selection);

enum class Purpose { kChecking, kTiming, kCounting };

/// Only a real device is timed, and only an emulated one counts.
inline bool serves(const Target& target, Purpose purpose) {
  return purpose == Purpose::kTiming ? !target.device.simulated
                                     : purpose == Purpose::kChecking || target.device.emulated();
}

/// Calls `work` for each target that serves: those on different devices at once, and those on one device in
/// turn, holding its lock against other jobs. For timing, the host's own cores wait for the GPUs. A target's
/// worker is stopped after its turn.
void for_each_target(Fleet& fleet, Purpose purpose, const std::function<void(Target&)>& work);

}  // namespace kg::job
