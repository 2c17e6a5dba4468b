// The functions that CUDA's driver gives to kernels: printf, assert, malloc and free.
#pragma once

#include "emu/ptx/instruction.hpp"

namespace kg::ptx {

/// The `detail` of a call.
struct Call {
  /// In the caller's frame.
  struct Variable {
    U32 offset, bytes;
  };

  std::string_view name;
  const Routine* routine = nullptr;
  std::vector<Variable> results{}, arguments{};
};

/// For a function that has no body. If it is not one of the driver's, a call of it gives no verdict.
Execute system_call(const Call& call);

}  // namespace kg::ptx
