// Settings that a program makes for the whole device.
#pragma once

#include <cstddef>

namespace kg::hip {

/// The defaults are ROCm's.
struct DeviceSettings {
  std::size_t stack_bytes = 1024, heap_bytes = 8 << 20;
  unsigned flags = 0;
};

inline DeviceSettings device_settings;

}  // namespace kg::hip
