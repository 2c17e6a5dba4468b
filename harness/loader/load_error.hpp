// Why a library did not load, in words that say what to do.
#pragma once

#include <string>

#include "support/files.hpp"

namespace kg::loader {

/// Throws Unusable unless the file is a whole ELF library. A cut one would crash dlopen.
void check_library_file(const fs::path& path);

/// `error` is from dlerror.
std::string explain_load_error(const fs::path& path, const std::string& error);

}  // namespace kg::loader
