// The files that are a project's own.
#pragma once

#include <vector>

#include "support/files.hpp"

namespace kg::library {

/// All below the folder, sorted and with whole paths. It leaves out hidden files, and the folders of builds,
/// of Python's environments and of other repositories.
std::vector<fs::path> files_below(const fs::path& folder);

/// The same, less those that git ignores.
std::vector<fs::path> project_files(const fs::path& folder);

/// Whether it is C, C++, CUDA or HIP by its name, as a source or as a header.
bool is_cpp_file(const fs::path& file);

}  // namespace kg::library
