// The emulator as a backend of the harness: one device for each arch.
#include "device/services.hpp"

#include <cstring>
#include <kernelgate/plugin.hpp>

#include "emu/hip/api.hpp"

namespace kg::hip {
namespace {

kg_status describe_device(std::int32_t index, kg_device_info* to, kg_message* why) {
  if (index < 0 || index >= std::ssize(kCards))
    return answer(why, KG_UNAVAILABLE, "the emulator has no such device");
  const Card& own = kCards[index];
  kg_device_info info{.size = to->size,
                      .flags = KG_DEVICE_SIMULATED | KG_DEVICE_HOST_MEMORY,
                      .device_type = KG_DEVICE_ROCM,
                      .index = index,
                      .wave_size = static_cast<std::int32_t>(own.arch.wave_size),
                      .processors = static_cast<std::int32_t>(own.arch.processors),
                      .max_block_threads = device::kMostBlockThreads,
                      .max_shared_bytes = own.arch.lds_per_block,
                      .cache_bytes = static_cast<std::uint64_t>(own.last_cache_mib) << 20,
                      .memory_bytes = device::memory_capacity()};
  for (char* field : {info.name, info.id, info.arch}) own.device_name().copy(field, sizeof info.arch - 1);
  std::snprintf(info.driver, sizeof info.driver, "emulator %s", KERNELGATE_VERSION);
  std::memcpy(to, &info, std::min<std::size_t>(to->size, sizeof info));
  return KG_OK;
}

kg_status open_emulator(std::int32_t index, kg_message* why) {
  kg_device_info info{.size = sizeof info};
  if (const kg_status status = describe_device(index, &info, why)) return status;
  try {
    choose_card(kCards[index]);
  } catch (const RuntimeError& error) {
    return answer(why, KG_UNAVAILABLE, error.reason.c_str());
  }
  session().opened_by_harness = true;
  return KG_OK;
}

/// HIP keeps a last error for each thread, and the device reports that of the thread which calls the kernels.
kg_status finish_with_last_error(kg_message* why) {
  open_device().last_error = std::exchange(runtime::Session::errors(), {}).last;
  return device::common_services().finish(why);
}

kg_services make_services() {
  kg_services services = device::common_services();
  services.device_count = [](std::int32_t* count, kg_message*) -> kg_status {
    *count = std::ssize(kCards);
    return KG_OK;
  };
  services.device_info = describe_device;
  services.open = open_emulator;
  services.finish = finish_with_last_error;
  return services;
}

const kg_services kServices = make_services();

[[maybe_unused]] const bool kRegistered = [] {
  plugin().backend = "emu";
  plugin().services = &kServices;
  return true;
}();

}  // namespace
}  // namespace kg::hip
