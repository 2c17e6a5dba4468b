// The code that a program has registered or loaded, and its kernels and variables.
#pragma once

#include <optional>

#include "emu/hip/api.hpp"
#include "emu/loader/code_object.hpp"

namespace kg::hip {

/// A hipFunction_t is the address of one.
struct LoadedKernel {
  std::shared_ptr<amdhsa::CodeObject> object;
  const amdhsa::Kernel* kernel;
  std::string name;  ///< As results give it.
  int most_dynamic_shared;
};

/// Takes a hipFunction_t, or a kernel's address in the host's program, and loads its code if that is still to
/// do.
LoadedKernel& find_kernel(const void* function);
/// Takes a variable's address in the host's program.
amdhsa::Variable find_variable(const void* symbol);

}  // namespace kg::hip
