#pragma once

#include "emu/loader/launch.hpp"

/// Does all that a runtime may do with a code object, short of running it. A damaged one that was not refused
/// must survive this.
inline void exercise(kg::amdhsa::CodeObject& object) {
  for (const kg::amdhsa::Function& function : object.functions()) {
    kg::amdgcn::unimplemented_instructions(*object.code(), function.range);
    const std::uint32_t step = (function.range.end - function.range.begin) / 8 + 1;
    for (std::uint64_t offset = function.range.begin; offset < function.range.end; offset += step) {
      object.lines_at(static_cast<kg::device::Site>(offset));
      object.functions_at(static_cast<kg::device::Site>(offset));
    }
  }
  for (const kg::amdhsa::Kernel& kernel : object.kernels()) {
    kernel.display_name();
    object.kernel_name(kernel.entry, {});
    object.variable_near(kernel.descriptor_address);
    const std::string arguments(kernel.metadata.kernarg_bytes, '\0');
    try {
      const kg::amdhsa::Launch launch(kernel,
                                      {.grid = {1, 1, 1}, .block = {1, 1, 1}, .packed_arguments = arguments});
    } catch (const kg::device::RuntimeError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
    }
  }
}
