#pragma once

#include <string_view>

namespace kg::emu {

/// All that can be read from `start` on, up to the first gap in the process's memory. Programs pass
/// their code without its size.
std::string_view readable_from(const void* start);

}  // namespace kg::emu
