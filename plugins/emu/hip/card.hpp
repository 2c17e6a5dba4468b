// What HIP reports of a card beyond the figures that execution depends on. They are from AMD's data sheets.
#pragma once

#include "emu/amdgcn/arch.hpp"
#include "emu/api/card.hpp"

namespace kg::api {

struct AmdCard {
  const amdgcn::Arch& arch;
  const char* target_features;
  int major, minor;
  std::uint64_t memory_gib;
  int clock_mhz, memory_clock_mhz, memory_bus_bits;
  int l2_mib, last_cache_mib;
  int dies;
};

/// In the order of amdgcn::kArchs.
inline constexpr std::array<AmdCard, amdgcn::kArchs.size()> kAmdCards = {{
    {amdgcn::kArchs[0], ":sramecc+:xnack-", 9, 4, 192, 2100, 1300, 8192, 4, 256, 8},
    {amdgcn::kArchs[1], ":sramecc+:xnack-", 9, 5, 288, 2400, 2000, 8192, 4, 256, 8},
    {amdgcn::kArchs[2], ":sramecc+:xnack-", 9, 0, 64, 1700, 1600, 4096, 8, 8, 1},
    {amdgcn::kArchs[3], "", 11, 0, 24, 2500, 1250, 384, 6, 96, 1},
    {amdgcn::kArchs[4], "", 12, 0, 16, 2970, 1258, 256, 8, 64, 1},
}};

inline const AmdCard& amd_card() { return kAmdCards[card().index]; }

}  // namespace kg::api
