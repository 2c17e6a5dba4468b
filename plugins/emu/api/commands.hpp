// The work of a launch, a copy, a memset and a callback, in the form that both a stream and a graph take.
#pragma once

#include "emu/api/api.hpp"

namespace kg::api {

// launches.cpp

/// A graph's description of a launch. Its parameters point at its own copy of the arguments.
struct KernelNode {
  KernelNodeParameters parameters;
  std::vector<std::string> values;
  std::vector<void*> pointers;
  std::size_t packed_bytes;
};

void apply_launch_attributes(const LaunchAttribute* attributes, unsigned count, LaunchRequest& request);
/// Its description holds a shared pointer to a KernelNode.
device::Command kernel_command(const KernelNodeParameters& parameters);

// copies.cpp

Copy3D linear_copy(void* to, const void* from, std::size_t bytes, CopyKind kind);
/// The address of `bytes` at `offset` in a variable of the device's.
void* symbol_address(const void* symbol, std::size_t offset, std::size_t bytes);
device::Command copy_command(const Copy3D& copy);
device::Command fill_command(const FillParameters& fill);

// streams.cpp

device::Command host_command(const HostNodeParameters& parameters);

}  // namespace kg::api
