// The Python in which users' ops and tests run. The program links none.
#pragma once

#include "support/files.hpp"

namespace kg {

inline bool is_python_file(const fs::path& path) { return path.extension() == ".py"; }

/// That of KERNELGATE_PYTHON. Else python3 on PATH or the build's own, whichever first has PyTorch.
const std::string& python_program();

/// The folder that holds this release's package.
inline fs::path python_package_folder() { return install_root() / "share/kernelgate/python"; }

}  // namespace kg
