// Counting, describing and opening devices.
#include <algorithm>
#include <optional>

#include "gpu/runtime.hpp"

namespace kg::services {
namespace {

#if defined(KG_BACKEND_HIP)
using Properties = hipDeviceProp_t;
#else
using Properties = cudaDeviceProp;
#endif

std::optional<kg_device_info> opened;

Failure no_code(const kg_device_info& device, const std::string& detail) {
  std::string archs = KG_ARCHS;
  std::replace(archs.begin(), archs.end(), '|', ' ');
  return Failure(std::string("no code for ") + device.arch + " (" + detail +
                     "); rebuild with: cmake -B build -D" + vendor::kArchsOption + "='" + archs + " " +
                     device.arch + "' && cmake --build build",
                 KG_UNAVAILABLE);
}

}  // namespace

const kg_device_info& opened_device() {
  if (!opened) throw Failure("no device is open");
  return *opened;
}

std::int32_t device_count() {
  int count = 0;
  const auto error = KG_RUNTIME(GetDeviceCount)(&count);
  if (error == KG_RUNTIME(Success) && count > 0) return count;
  const std::string said = error == KG_RUNTIME(Success) ? "" : KG_RUNTIME(GetErrorString)(error);
  throw Failure(vendor::why_no_device(said), KG_UNAVAILABLE);
}

kg_device_info device_info(std::int32_t index) {
  if (opened && opened->index == index) return *opened;
  if (const std::int32_t count = device_count(); index < 0 || index >= count) {
    throw Failure("no device " + std::to_string(index) + ": there are " + std::to_string(count),
                  KG_UNAVAILABLE);
  }
  Properties properties{};
  throw_on_error(KG_RUNTIME(GetDeviceProperties)(&properties, index));
  kg_device_info info{sizeof info};
  set_text(info.name, properties.name);
  info.index = index;
  info.wave_size = properties.warpSize;
  info.processors = properties.multiProcessorCount;
  info.max_block_threads = properties.maxThreadsPerBlock;
  info.max_shared_bytes = properties.sharedMemPerBlock;
  info.cache_bytes = properties.l2CacheSize;
  info.memory_bytes = properties.totalGlobalMem;
  vendor::describe(info);
  return info;
}

void open(std::int32_t index) {
  const kg_device_info device = device_info(index);
  if (!detail::any_runs_on(KG_ARCHS, device.arch)) throw no_code(device, "built for " KG_ARCHS);
  try {
    throw_on_error(KG_RUNTIME(SetDevice)(index));
    throw_on_error(KG_RUNTIME(Free)(nullptr));  // Makes the context now, so that it fails here if at all.
  } catch (const Failure& failure) {
    throw Failure(std::string("the device cannot be opened: ") + failure.what(), KG_UNAVAILABLE);
  }
  try {
    load_data_kernels();
    load_late_copy();
  } catch (const Failure& failure) {
    throw no_code(device, failure.what());  // Such as PTX that is newer than the driver.
  }
  opened = device;
}

}  // namespace kg::services
