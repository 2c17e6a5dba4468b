// What the asynchronous copies need of mbarriers.
#pragma once

#include "emu/ptx/block.hpp"

namespace kg::ptx {

/// The mbarrier at a shared address. It is a finding if none has been initialised there.
Mbarrier& mbarrier_at(Warp& warp, Site site, unsigned lane, U32 address);
/// Says in words what its current phase still lacks.
std::string describe_mbarrier(Warp& warp, const device::FindingBuilder& report, U32 address);

}  // namespace kg::ptx
