// Settings that a program makes for the whole device.
#pragma once

#include <cstddef>

namespace kg::api {

/// The defaults are those of both vendors.
struct DeviceSettings {
  std::size_t stack_bytes = 1024, heap_bytes = 8 << 20;
  std::size_t other_limits[7] = {0, 1 << 20};  ///< CUDA's, by their numbers. They change nothing here.
  unsigned flags = 0;
};

inline DeviceSettings device_settings;

}  // namespace kg::api
