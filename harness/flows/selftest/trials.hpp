// One trial of some bugs on one backend.
#pragma once

#include "flows/selftest/selftest.hpp"
#include "support/emulation.hpp"

namespace kg::flows {

struct PlantedDevice {
  Backend backend = Backend::kCpu;
  std::string arch;
  int wave_size = 0;

  std::string label() const { return to_text(is_emulated_name(arch) ? Backend::kEmu : backend) + " " + arch; }
  bool shows(const Bug& bug) const;
  /// The simulator also runs a bug at the width that should hide it.
  bool runs(const Bug& bug) const;
};

/// The devices of a backend's planted bugs, one for each arch. Throws kg::Error with the reason for none.
std::vector<PlantedDevice> find_devices(Backend backend, const SelftestRequest& settings);

/// Adds a DeviceResult to each result for each device. The bugs share one Trial, and the devices one backend.
void run_trial(const std::vector<BugResult*>& results, const std::vector<PlantedDevice>& devices,
               const SelftestRequest& settings);

}  // namespace kg::flows
