// The 64 bytes that tell the hardware how to start a kernel's waves. The layout is that of "Kernel
// Descriptor" in LLVM's User Guide for AMDGPU Backend.
#pragma once

#include <cstdint>

#include "emu/amdgcn/arch.hpp"

namespace kg::amdgcn {

struct KernelDescriptor {
  std::uint32_t lds_bytes;
  std::uint32_t scratch_bytes;  ///< For each lane.
  std::uint32_t kernarg_bytes;
  std::uint32_t reserved0;
  std::int64_t entry_offset;  ///< From this descriptor to the first instruction.
  std::uint32_t reserved1[5];
  std::uint32_t rsrc3, rsrc1, rsrc2;
  std::uint16_t properties;
  std::uint16_t kernarg_preload;
  std::uint32_t reserved2;

  unsigned wave_size() const { return (properties >> 10 & 1) != 0 ? 32 : 64; }
  /// For each wave, with CDNA's accumulators.
  unsigned vector_registers(const Arch& arch) const {
    return ((rsrc1 & 63) + 1) * (arch.is_cdna() || wave_size() == 32 ? 8 : 4);
  }
  /// Whether a block may be spread over compute units: RDNA's WGP mode, or CDNA's tgsplit.
  bool splits_blocks(const Arch& arch) const {
    return ((arch.is_cdna() ? rsrc3 >> 16 : rsrc1 >> 29) & 1) != 0;
  }
  bool uses_dynamic_stack() const { return (properties >> 11 & 1) != 0; }
};
static_assert(sizeof(KernelDescriptor) == 64);

}  // namespace kg::amdgcn
