// Reads the compile_commands.json that CMake, Meson and Bear write.
#pragma once

#include "config/config.hpp"

namespace kg::flows {

/// For each source, its folders of headers, its macros and the headers that it is given. Other flags belong
/// to one compiler.
std::vector<config::Compilation> read_compile_commands(const fs::path& file);

}  // namespace kg::flows
