// What the notes of an AMD code object say about its kernels. The keys are those of "Code Object Metadata" in
// LLVM's User Guide for AMDGPU Backend.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kg::binary {

class ElfFile;

struct AmdArgument {
  /// The runtime supplies a hidden argument, and the caller of the kernel does not see it.
  bool is_hidden() const { return value_kind.starts_with("hidden_"); }

  std::string value_kind;  ///< Such as "global_buffer" or "hidden_block_count_x".
  std::uint32_t offset, size;
};

struct AmdKernel {
  std::string name;               ///< Mangled.
  std::string descriptor_symbol;  ///< The name with ".kd" after it.
  std::vector<AmdArgument> arguments;
  std::uint32_t kernarg_bytes;
  std::uint32_t lds_bytes, scratch_bytes;
  std::uint32_t wave_size;
  std::uint32_t vgprs, sgprs, vgpr_spills, sgpr_spills;
  std::uint32_t most_threads;  ///< In a block. `__launch_bounds__` sets it.
  std::optional<std::array<std::uint32_t, 3>> required_block;
  bool is_initialiser;  ///< It runs constructors, and the runtime launches it at load.
};

struct AmdMetadata {
  std::string arch;  ///< With its target features, as in "gfx90a:xnack-". Assembly, and code before version
                     ///< 4, may leave it empty.
  std::vector<AmdKernel> kernels;
  std::vector<std::string> printf_formats;
};

/// Throws a FormatError if the notes are missing or damaged.
AmdMetadata read_amd_metadata(const ElfFile& code_object);

}  // namespace kg::binary
