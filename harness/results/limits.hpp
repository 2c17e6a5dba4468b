#pragma once

#include <cstddef>
#include <cstdint>

/// What the readers accept. Each is far above real use; docs/results.md lists them.
namespace kg::results {

constexpr std::size_t kMaxRecordBytes = 1 << 20;  ///< One row, with its quoted line breaks.
constexpr std::size_t kMaxColumns = 16'384;       ///< As many as a spreadsheet can hold.
constexpr std::int64_t kMaxRows = 20'000'000;     ///< In one file, and in one set of results.
constexpr int kMaxLinesAboveHeader = 100;
constexpr std::size_t kMaxBytesInMemory = 1 << 30;  ///< JSON, UTF-16 and pipes are read whole.
constexpr int kMaxJsonDepth = 64;

}  // namespace kg::results
