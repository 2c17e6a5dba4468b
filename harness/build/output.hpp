#pragma once

#include <string>

#include "build/build.hpp"

namespace kg::build {

/// Each command, as a shell would take it.
std::string command_lines(const Build& build);

/// A row for each library.
std::string product_table(const Build& build);

/// Compile errors, the lines that ROCm would reject, and functions that nothing defines.
std::string findings(const Build& build);

/// The kernels of the sources, and how many instances of each the GPU compilers made.
std::string kernel_table(const Build& build);

std::string json_document(const Build& build);

}  // namespace kg::build
