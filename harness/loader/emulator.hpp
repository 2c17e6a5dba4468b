// Puts the emulator where the runtimes of HIP and CUDA would be.
#pragma once

#include "loader/plugin.hpp"

namespace kg::loader {

/// GPU code that this process loads from now on runs on the emulator. Throws Unusable.
Plugin load_emulator();

/// Also true inside `kernelgate exec`, where a plugin's own services take the emulator for a card.
bool is_emulator_loaded();

/// Throws Unusable if the plugin has CUDA's runtime inside it, where the emulator cannot take its place.
void require_shared_runtime(const fs::path& plugin);

}  // namespace kg::loader
