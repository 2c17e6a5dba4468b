// The simulator as a backend: the devices wave32 and wave64.
#include <kernelgate/sim/hooks.h>

#include <cstring>
#include <kernelgate/plugin.hpp>

#include "coverage/services.hpp"
#include "sim/fibre.hpp"
#include "sim/host_calls.hpp"
#include "sim/traps.hpp"

namespace kg::sim {
namespace {

constexpr int kWaveSizes[] = {32, 64};
/// Launchers size their grids by it. Few keep small cases quick, and several still make blocks interact.
constexpr int kProcessors = 4;

kg_status device_info(std::int32_t index, kg_device_info* to, kg_message* why) {
  if (index != 0 && index != 1) return answer(why, KG_UNAVAILABLE, "the simulator has devices 0 and 1");
  kg_device_info info{.size = to->size,
                      .flags = KG_DEVICE_SIMULATED | KG_DEVICE_HOST_MEMORY,
                      .device_type = KG_DEVICE_CUDA,
                      .index = index,
                      .wave_size = kWaveSizes[index],
                      .processors = kProcessors,
                      .max_block_threads = device::kMostBlockThreads,
                      .max_shared_bytes = device::kPortableSharedBytes,
                      .cache_bytes = 4 << 20,
                      .memory_bytes = device::memory_capacity()};
  std::snprintf(info.arch, sizeof info.arch, "wave%d", info.wave_size);
  std::snprintf(info.name, sizeof info.name, "%s", info.arch);
  std::snprintf(info.id, sizeof info.id, "%s", info.arch);
  std::snprintf(info.driver, sizeof info.driver, "simulator %s", KERNELGATE_VERSION);
  std::memcpy(to, &info, std::min<std::size_t>(to->size, sizeof info));
  return KG_OK;
}

kg_status open_simulator(std::int32_t index, kg_message* why) {
  static kg_device_info opened{.size = sizeof(kg_device_info)};
  if (const kg_status status = device_info(index, &opened, why)) return status;
  if (!FibrePool::reserve()) {
    return answer(why, KG_UNAVAILABLE, "the simulator reserves 24 GiB of address space; raise `ulimit -v`");
  }
  install_traps();
  open_device().wave_size = opened.wave_size;
  kg_sim_attach(&api(), &opened);
  return KG_OK;
}

kg_services make_services() {
  kg_services services = device::common_services();
  services.device_count = [](std::int32_t* count, kg_message*) -> kg_status {
    *count = std::size(kWaveSizes);
    return KG_OK;
  };
  services.device_info = device_info;
  services.open = open_simulator;
  services.extension = [](const char* name) -> const void* {
    if (std::strcmp(name, KG_COVERAGE_SERVICES) == 0) return &coverage::services();
    if (std::strcmp(name, KG_SAMPLING_SERVICES) == 0) return &device::sampling_services();
    return std::strcmp(name, KG_SIM_EXTENSION) == 0 ? &api() : nullptr;
  };
  return services;
}

const kg_services kServices = make_services();

[[maybe_unused]] const bool kRegistered = [] {
  plugin().backend = "sim";
  plugin().services = &kServices;
  return true;
}();

}  // namespace
}  // namespace kg::sim
