// Clock, throttling and other users, from NVML. Not every toolkit has nvml.h, so the few calls that are
// needed are declared here. Each returns 0 for success.
#include <algorithm>
#include <vector>

#include "gpu/runtime.hpp"
#include "gpu/shared_library.hpp"

namespace kg::services::vendor {
namespace {

struct Process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance, compute_instance;
};

class Nvml {
 public:
  Nvml() {
    require(library_.function<int()>("nvmlInit_v2")());
    const auto by_uuid = library_.function<int(const char*, void**)>("nvmlDeviceGetHandleByUUID");
    if (by_uuid(opened_device().id, &card_) == 0) return;
    // A partition of a card has an id of its own, and shares the card's address and clock.
    char bus[32] = {};
    throw_on_error(KG_RUNTIME(DeviceGetPCIBusId)(bus, sizeof bus, opened_device().index));
    require(library_.function<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2")(bus, &card_));
  }

  int clock_mhz() const {
    constexpr int kMultiprocessorClock = 1;
    unsigned mhz = 0;
    library_.function<int(void*, int, unsigned*)>("nvmlDeviceGetClockInfo")(card_, kMultiprocessorClock,
                                                                            &mhz);
    return static_cast<int>(mhz);
  }

  /// Idling and clocks that someone chose are not throttling.
  std::string throttled() const {
    constexpr std::pair<unsigned, const char*> kReasons[] = {
        {0x04, "power cap"}, {0x08, "hardware slowdown"}, {0x60, "temperature"}, {0x80, "power brake"}};
    unsigned long long bits = 0;
    library_.function<int(void*, unsigned long long*)>("nvmlDeviceGetCurrentClocksThrottleReasons")(card_,
                                                                                                    &bits);
    std::string text;
    for (const auto& [mask, name] : kReasons) {
      if ((bits & mask) != 0) text.append(text.empty() ? "" : ", ").append(name);
    }
    return text;
  }

  /// Counts and does not compare ids: in a container, NVML shows the host's.
  int other_processes() const {
    std::vector<Process> list(1024);
    unsigned count = list.size();
    const auto ask =
        library_.function<int(void*, unsigned*, Process*)>("nvmlDeviceGetComputeRunningProcesses_v3");
    return ask(card_, &count, list.data()) == 0 ? std::max(static_cast<int>(count) - 1, 0) : 0;
  }

 private:
  void require(int error) const {
    if (error == 0) return;
    throw Unsupported(std::string("NVML: ") + library_.function<const char*(int)>("nvmlErrorString")(error));
  }

  SharedLibrary library_{"libnvidia-ml.so.1"};
  void* card_ = nullptr;
};

}  // namespace

kg_telemetry telemetry() {
  static const Nvml nvml;
  kg_telemetry now{sizeof now, nvml.clock_mhz(), nvml.other_processes()};
  set_text(now.throttled, nvml.throttled());
  return now;
}

}  // namespace kg::services::vendor
