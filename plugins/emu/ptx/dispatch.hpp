// Runs a kernel of PTX on the virtual device.
#pragma once

#include "device/device.hpp"
#include "emu/ptx/kernel.hpp"

namespace kg::ptx {

/// What a launch leaves for the one after it, which may overlap it.
struct LaunchOutcome {
  U64 first_block = 0;
  bool lets_dependents_start = false;  ///< Whether it executed griddepcontrol.launch_dependents.
  /// The first and the end address of what the harness's late copies may still be writing.
  std::vector<std::pair<Address, Address>> late_writes{};
};

struct Dispatch : device::LaunchConfig {
  /// Where in `arguments` a cooperative launch has the word that its grid's barrier counts in.
  std::size_t grid_workspace_offset() const { return round_up<std::size_t>(code->parameter_bytes, 256); }

  const Kernel* code;
  bool is_cooperative = false, has_explicit_clusters = false;
  /// With programmatic dependent launch: the launch before, if that may still be running.
  std::optional<LaunchOutcome> overlapped;
};

/// The most threads that a block of the kernel may have.
unsigned most_threads(const Kernel& kernel);
/// 0 if it is not known.
unsigned registers_of(const Kernel& kernel);
/// How many blocks fit on one processor at a time.
unsigned resident_blocks(const Kernel& kernel, unsigned threads, U64 dynamic_shared_bytes);

/// Completes the request, with the kernel's own size of cluster. Throws a device::RuntimeError if a card
/// would refuse it.
void validate(Dispatch& dispatch, bool allows_large_clusters);
/// Runs the launch now. It is for a Work that was enqueued.
LaunchOutcome run(device::Device& device, const Dispatch& dispatch, device::WatchedCall& watch);

}  // namespace kg::ptx
