#include "support/emulation.hpp"

#include <cstdlib>

namespace kg {
namespace {

/// 90 for "sm_90a".
long compute_capability(const std::string& arch) { return std::strtol(arch.c_str() + 3, nullptr, 10); }

}  // namespace

std::vector<std::string> default_emulated_archs(Backend backend) {
  if (backend == Backend::kCuda) return {"sm_90"};
  return {"gfx942", "gfx1100"};
}

bool code_runs_on(const std::string& built, const std::string& device) {
  if (built.ends_with("-generic")) return device.starts_with(built.substr(0, built.find('-')));
  if (!built.starts_with("sm_") || !device.starts_with("sm_")) return device == built;
  return built.ends_with('a') ? compute_capability(built) == compute_capability(device)
                              : compute_capability(built) <= compute_capability(device);
}

std::string arch_that_emulates(const std::string& built) {
  for (const char* device : {"sm_80", "sm_90"}) {
    if (code_runs_on(built, device)) return device;
  }
  return built;
}

std::string arch_of_device_for(std::string built) {
  if (built.starts_with("sm_") && built.ends_with('a')) built.pop_back();
  return built;
}

}  // namespace kg
