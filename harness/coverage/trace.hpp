// What the simulator or the emulator saw of the code during one case.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "loader/device.hpp"

namespace kg::coverage {

/// As kg_code_place.
struct CodePlace {
  std::uint32_t file = 0;  ///< Its index in CodeTrace::files.
  std::int32_t line = 0, column = 0;
  std::uint32_t piece = 0;
  bool starts_branch = false;
};

/// As kg_code_function.
struct CodeFunction {
  std::uint64_t id = 0;
  std::string name;
  std::vector<CodePlace> places;
};

struct PiecesRun {
  std::uint64_t function = 0;
  std::vector<std::uint32_t> pieces;
};

struct IntegerComparison {
  std::uint64_t place = 0;
  std::int64_t left = 0, right = 0;

  auto operator<=>(const IntegerComparison&) const = default;
};

struct CodeTrace {
  std::vector<std::string> files;
  std::vector<CodeFunction> functions;  ///< Those that this worker has not described before.
  std::vector<PiecesRun> ran;
  std::vector<IntegerComparison> comparisons;  ///< Only of numbers that could be sizes.
};

/// Has the device follow the host code of a plugin that is loaded, if it can.
void follow_plugin(const loader::Device& device, const std::string& path);

/// What ran during `work`. It is empty on a real device.
CodeTrace trace_of(const loader::Device& device, const std::function<void()>& work);

}  // namespace kg::coverage
