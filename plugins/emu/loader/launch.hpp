// Turns a request to launch a kernel into what the hardware is given, as ROCm's runtime does.
#pragma once

#include <array>
#include <optional>

#include "emu/loader/code_object.hpp"

namespace kg::amdhsa {

struct LaunchRequest {
  std::array<std::uint32_t, 3> grid, block;  ///< The grid counts blocks.
  std::uint64_t shared_bytes = 0;            ///< The dynamic part.
  /// A pointer to each of the kernel's arguments, as hipLaunchKernel takes them.
  void* const* argument_pointers = nullptr;
  /// Used if there are no pointers: the arguments as the kernel lays them out
  /// (HIP_LAUNCH_PARAM_BUFFER_POINTER).
  std::string_view packed_arguments{};
  bool cooperative = false;
  /// hipLimitStackSize: the least scratch that each lane gets if the kernel's stack is dynamic.
  std::uint32_t stack_bytes = 1024;
  device::Trace caller{};
};

/// A launch with its own copy of the arguments. It can be copied, and run any number of times.
class Launch {
 public:
  /// Throws a device::RuntimeError if a GPU would refuse the launch: for the shape of its grid or block, the
  /// kernel's launch bounds, its shared memory, missing arguments, or a cooperative grid that is too large.
  Launch(const Kernel& kernel, const LaunchRequest& request);

  /// Runs the kernel now, and prints what it prints. It is for a Work that was enqueued. The process runs one
  /// launch at a time, and the kernel's code object must still be loaded.
  void run(device::Device& device, device::WatchedCall& watch) const;

  const Kernel& kernel() const { return *kernel_; }
  const amdgcn::Dispatch& dispatch() const { return dispatch_; }

 private:
  const Kernel* kernel_;
  bool cooperative_;
  amdgcn::Dispatch dispatch_{};  ///< `run` adds the hidden arguments and the packet to a copy of it.
};

}  // namespace kg::amdhsa
