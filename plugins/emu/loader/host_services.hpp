// The memory that the runtime shares with kernels, which hidden arguments point to.
#pragma once

#include <array>
#include <span>

#include "device/region.hpp"
#include "emu/loader/hostcall.hpp"

namespace kg::amdhsa {

/// There is one for the process, since launches run one at a time. Each `begin_` function readies a part of
/// the memory for the launch that is about to run, and returns its address.
class HostServices {
 public:
  static HostServices& get();

  device::Address begin_hostcalls();
  /// For code that was built with -mprintf-kind=buffered.
  device::Address begin_printf_buffer();
  /// Prints what the launch left in that buffer. `formats` are the code object's.
  void print_buffer(std::span<const std::string> formats);
  /// For the barrier of a cooperative launch.
  device::Address begin_grid_sync(std::uint32_t blocks);
  /// The state of device code's malloc. It owns no memory, so the first call asks for some by a hostcall.
  device::Address begin_heap();
  /// An HSA queue of zeros. Only archs before gfx9 read anything of it.
  device::Address queue() const { return queue_.address(); }

  device::Region* region_holding(device::Address at);

  Hostcalls hostcalls;

 private:
  HostServices();

  emu::Mapping printf_buffer_, grid_sync_, heap_, queue_;
  std::array<device::Region, 5> regions_;
};

}  // namespace kg::amdhsa
