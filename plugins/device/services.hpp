// The virtual device as the host sees it.
#pragma once

#include "device/device.hpp"

namespace kg::device {

/// The device that `common_services` acts on. Each plugin that links this library has one of its own.
Device& open_device();

/// Every entry of kg_services that is the same however kernels are executed. A front end adds
/// `device_count`, `device_info`, `open` and any `extension`.
kg_services common_services();

/// For a front end to offer under the name KG_SAMPLING_SERVICES.
const kg_sampling_services& sampling_services();

/// For kg_device_info: how large the buffers may be, with room left in the host's memory for their shadows.
std::uint64_t memory_capacity();

}  // namespace kg::device
