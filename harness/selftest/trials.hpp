// One trial of some bugs on one backend, as a command that a user could have typed.
#pragma once

#include "selftest/selftest.hpp"

namespace kg::selftest {

struct Device {
  std::string backend, arch;
  int wave_size = 0;

  std::string label() const { return backend + " " + arch; }
  bool shows(const Bug& bug) const;
  /// The simulator also runs a bug at the width that should hide it.
  bool runs(const Bug& bug) const;
};

/// The devices of a backend's planted bugs, one for each arch. Throws kg::Error with the reason for none.
std::vector<Device> find_devices(const std::string& backend, const Settings& settings);

/// Adds a sighting to each result for each device. The bugs share one Trial, and the devices one backend.
void run_trial(const std::vector<Result*>& results, const std::vector<Device>& devices,
               const Settings& settings);

}  // namespace kg::selftest
