// The emulator as a backend of the harness: one device for each arch.
#include "device/services.hpp"

#include <cstring>
#include <kernelgate/plugin.hpp>

#include "coverage/services.hpp"
#include "emu/api/api.hpp"

namespace kg::api {
namespace {

kg_status describe_device(std::int32_t index, kg_device_info* to, kg_message* why) {
  if (index < 0 || index >= std::ssize(all_cards()))
    return answer(why, KG_UNAVAILABLE, "the emulator has no such device");
  const Card& own = all_cards()[index];
  kg_device_info info{.size = to->size,
                      .flags = KG_DEVICE_SIMULATED | KG_DEVICE_HOST_MEMORY,
                      .device_type = own.vendor == Vendor::Amd ? KG_DEVICE_ROCM : KG_DEVICE_CUDA,
                      .index = index,
                      .wave_size = static_cast<std::int32_t>(own.wave_size),
                      .processors = static_cast<std::int32_t>(own.processors),
                      .max_block_threads = device::kMostBlockThreads,
                      .max_shared_bytes = own.shared_per_block,
                      .cache_bytes = own.last_cache_bytes,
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
    choose_card(all_cards()[index]);
  } catch (const RuntimeError& error) {
    return answer(why, KG_UNAVAILABLE, error.reason.c_str());
  }
  session().opened_by_harness = true;
  return KG_OK;
}

/// A runtime keeps a last error for each thread, and the device reports that of the thread which calls the
/// kernels.
kg_status finish_with_last_error(kg_message* why) {
  open_device().last_error = std::exchange(runtime::Session::errors(), {}).last;
  return device::common_services().finish(why);
}

kg_status copy_late(void* to, const void* from, std::uint64_t bytes, void* stream, kg_message* why) {
  if (card().vendor != Vendor::Nvidia || card().major < 9)
    return answer(why, KG_UNSUPPORTED, "no kernel starts early here");
  if (bytes == 0) return KG_OK;
  note_late_copy(to, bytes, stream);
  return device::common_services().copy(to, from, bytes, KG_COPY_ON_DEVICE, stream, why);
}

const kg_counting_services kCountingServices{
    sizeof kCountingServices, 0,
    [](std::int32_t is_whole, void (*visit)(void*, const kg_launch_counts*), void* host) {
      open_device().count_next_call({is_whole != 0, visit, host});
    }};

kg_services make_services() {
  kg_services services = device::common_services();
  services.device_count = [](std::int32_t* count, kg_message*) -> kg_status {
    *count = std::ssize(all_cards());
    return KG_OK;
  };
  services.device_info = describe_device;
  services.open = open_emulator;
  services.copy_late = copy_late;
  services.finish = finish_with_last_error;
  services.extension = [](const char* name) -> const void* {
    if (std::strcmp(name, KG_COVERAGE_SERVICES) == 0) return &coverage::services();
    if (std::strcmp(name, KG_COUNTING_SERVICES) == 0) return &kCountingServices;
    return std::strcmp(name, KG_SAMPLING_SERVICES) == 0 ? &device::sampling_services() : nullptr;
  };
  return services;
}

const kg_services kServices = make_services();

[[maybe_unused]] const bool kRegistered = [] {
  plugin().backend = "emu";
  plugin().services = &kServices;
  return true;
}();

}  // namespace
}  // namespace kg::api
