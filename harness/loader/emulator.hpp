// Puts the emulator where HIP's runtime would be.
#pragma once

#include "loader/plugin.hpp"

namespace kg::loader {

/// HIP code that this process loads from now on runs on the emulator. Throws Unusable.
Plugin load_emulator();

/// Also true inside `kernelgate exec`, where a hip plugin's own services take the emulator for a card.
bool is_emulator_loaded();

}  // namespace kg::loader
