#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "binary/names.hpp"

namespace kg::inspect {

using binary::short_name;

/// What the compiler gave a kernel on one arch. Empty means that the binary does not say.
struct Resources {
  std::int64_t wave_size = 0;
  std::int64_t registers = 0;                    ///< Per thread; on AMD, VGPRs with AGPRs.
  std::optional<std::int64_t> scalar_registers;  ///< AMD's SGPRs, per wave.
  std::int64_t shared_bytes = 0;                 ///< Static, per block.
  std::int64_t scratch_bytes = 0;                ///< Per thread: spills, local arrays and the call stack.
  std::optional<std::int64_t> spills;            ///< AMD: spilled VGPRs. NVIDIA: spill stores and loads.
  std::optional<std::int64_t> scalar_spills;

  auto operator<=>(const Resources&) const = default;
};

struct CompiledKernel {
  std::string name;  ///< Demangled, with its parameters.
  std::string arch;
  Resources resources;

  auto operator<=>(const CompiledKernel&) const = default;
};

struct GpuCode {
  std::set<std::string> archs;       ///< PTX counts as compute_NN, and has no kernels of its own.
  std::set<CompiledKernel> kernels;  ///< Two source files may each have a kernel of one name.

  void add(std::string_view symbol, const std::string& arch, const Resources& resources);
};

/// Adds the code in a library, program, object file, fatbin, cubin, offload bundle or AMD code object,
/// or in every .so file below a folder. Nothing is loaded or run.
void read_gpu_code(const std::filesystem::path& path, GpuCode& code);

}  // namespace kg::inspect
