// What NVIDIA's hardware spends on an instruction of PTX and on its accesses.
#pragma once

#include "emu/ptx/memory.hpp"

namespace kg::ptx {

// Each needs a launch that is counted.

void count_instruction(const Warp& warp, const Instruction& instruction);
void count_access(const Warp& warp, const Access& access, const Places& places);

}  // namespace kg::ptx
