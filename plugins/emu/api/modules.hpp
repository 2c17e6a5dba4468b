// The code that a program has registered or loaded, and its kernels and variables.
#pragma once

#include "emu/api/api.hpp"

namespace kg::api {

/// Takes a function's handle, or a kernel's address in the host's program, and loads its code if that is
/// still to do.
LoadedKernel& find_kernel(const void* function);
/// Takes a variable's address in the host's program.
Variable find_variable(const void* symbol);

}  // namespace kg::api
