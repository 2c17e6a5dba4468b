// The AMD archs that the emulator executes, each with the figures of one card.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kg::amdgcn {

enum class Generation : std::uint8_t { Cdna2, Cdna3, Cdna4, Rdna3, Rdna4 };

struct Arch {
  bool is_cdna() const { return generation <= Generation::Cdna4; }

  std::string_view name;
  Generation generation;
  std::string_view card;
  unsigned elf_machine;  ///< The low byte of a code object's e_flags.
  unsigned wave_size;    ///< What HIP reports. An RDNA kernel may also be compiled for 64 lanes.
  /// HIP's multiprocessors: compute units on CDNA, and pairs of them on RDNA. Each has four SIMDs.
  unsigned processors;
  unsigned waves_per_simd;
  unsigned registers_per_simd;  ///< Vector registers, of `wave_size` lanes each.
  unsigned register_granule;    ///< A wave is given a multiple of this many.
  std::uint32_t lds_per_block, lds_per_processor;
};

/// In the order of their device indices.
inline constexpr std::array<Arch, 5> kArchs = {{
    {"gfx942", Generation::Cdna3, "AMD Instinct MI300X", 0x4c, 64, 304, 8, 512, 8, 64 << 10, 64 << 10},
    {"gfx950", Generation::Cdna4, "AMD Instinct MI355X", 0x4f, 64, 256, 8, 512, 8, 160 << 10, 160 << 10},
    {"gfx90a", Generation::Cdna2, "AMD Instinct MI210", 0x3f, 64, 104, 8, 512, 8, 64 << 10, 64 << 10},
    {"gfx1100", Generation::Rdna3, "Radeon RX 7900 XTX", 0x41, 32, 48, 16, 1536, 24, 64 << 10, 128 << 10},
    {"gfx1201", Generation::Rdna4, "Radeon RX 9070 XT", 0x4e, 32, 32, 16, 1536, 24, 64 << 10, 128 << 10},
}};

}  // namespace kg::amdgcn
