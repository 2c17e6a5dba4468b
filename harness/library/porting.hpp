// What a kernel's source shows about its port to AMD.
#pragma once

#include "library/source_index.hpp"

namespace kg::library {

struct LineRemark {
  fs::path file;  ///< Empty if it has no line.
  int line = 0;
  std::string what;

  auto operator<=>(const LineRemark&) const = default;
};

/// From "FILE:LINE".
LineRemark remark_at(std::string_view place, std::string what);

/// Inline PTX that no #if guards, and what Triton has only for NVIDIA.
std::vector<LineRemark> code_only_for_nvidia(const SourceIndex& index, const Reach& reach);

/// An error in a statement of inline PTX is given at its start, in the words of `code_only_for_nvidia`.
LineRemark as_blocker(const SourceIndex& index, LineRemark error);

/// What AMD has in place of what a blocker names, or nothing.
std::string amd_counterpart(const SourceIndex& index, const LineRemark& blocker);

/// The lines that seem to take a wave for 32 lanes.
std::vector<LineRemark> lines_for_32_lanes(const SourceIndex& index, const Reach& reach);

/// Whether any branch of the code uses NVIDIA's tensor cores.
bool uses_tensor_cores(const SourceIndex& index, const Reach& reach);

}  // namespace kg::library
