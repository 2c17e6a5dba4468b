// The card that HIP's API shows, and the release of ROCm that it stands in for.
#pragma once

#include <string>

#include "emu/amdgcn/arch.hpp"

namespace kg::hip {

/// What a card reports beyond the figures that execution depends on. They are from AMD's data sheets.
struct Card {
  /// Such as "emu-gfx942".
  std::string device_name() const { return "emu-" + std::string(arch.name); }

  const amdgcn::Arch& arch;
  const char* target_features;
  int major, minor;
  std::uint64_t memory_gib;
  int clock_mhz, memory_clock_mhz, memory_bus_bits;
  int l2_mib, last_cache_mib;
  int dies;
};

/// In the order of amdgcn::kArchs.
inline constexpr std::array<Card, amdgcn::kArchs.size()> kCards = {{
    {amdgcn::kArchs[0], ":sramecc+:xnack-", 9, 4, 192, 2100, 1300, 8192, 4, 256, 8},
    {amdgcn::kArchs[1], ":sramecc+:xnack-", 9, 5, 288, 2400, 2000, 8192, 4, 256, 8},
    {amdgcn::kArchs[2], ":sramecc+:xnack-", 9, 0, 64, 1700, 1600, 4096, 8, 8, 1},
    {amdgcn::kArchs[3], "", 11, 0, 24, 2500, 1250, 384, 6, 96, 1},
    {amdgcn::kArchs[4], "", 12, 0, 16, 2970, 1258, 256, 8, 64, 1},
}};

/// Throws a RuntimeError if this host cannot emulate, or if the process has chosen another card.
void choose_card(const Card& card);
/// The chosen card, or else the one that the environment names. Throws a RuntimeError if there is none.
const Card& card();

/// That of the newest stand-in for libamdhip64 that the process had loaded at its first call.
int rocm_major();

}  // namespace kg::hip
