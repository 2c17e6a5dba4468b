#include "check/sparse.hpp"

#include <algorithm>
#include <kernelgate/host_fill.hpp>

namespace kg::check {
namespace {

/// The system may back each row with a huge page.
constexpr std::int64_t kBytesForEachRow = 2 << 20;
constexpr std::int64_t kSentinelsBesideRow = 4096;
/// A case is sparse if its buffers span this much, and many times the memory that it takes.
constexpr std::int64_t kLeastSparseFootprint = 1 << 30;
constexpr std::int64_t kLeastSparseRatio = 8;

}  // namespace

std::optional<std::int64_t> sparse_bytes(const loader::Device& device, const cases::Problem& problem) {
  if (!device.simulated() || problem.footprint() < kLeastSparseFootprint) return std::nullopt;
  std::int64_t bytes = 0;
  for (const cases::Tensor& tensor : problem.tensors) {
    if (tensor.count() == 0) continue;
    const std::int64_t rows = tensor.contiguous() ? 1 : tensor.count() / tensor.shape.back();
    bytes += tensor.count() * size_of(tensor.dtype) + rows * kBytesForEachRow;
  }
  return bytes < problem.footprint() / kLeastSparseRatio ? std::optional(bytes) : std::nullopt;
}

std::vector<ByteRange> guarded_ranges(const loader::Device& device, const cases::Problem& problem,
                                      std::size_t buffer, const Region& region) {
  if (!sparse_bytes(device, problem)) return {{region.window, region.window_bytes}};
  std::vector<ByteRange> ranges;
  for (const cases::Tensor& tensor : problem.tensors) {
    if (tensor.buffer != buffer) continue;
    const std::int64_t size = size_of(tensor.dtype);
    const auto add_row = [&](std::int64_t, std::int64_t offset, std::int64_t length) {
      const std::int64_t row = region.lead + tensor.start + offset * size;
      const std::int64_t first = std::max<std::int64_t>(row - kSentinelsBesideRow, 0) / 16 * 16;
      const std::int64_t last = cases::round_up(row + length * size + kSentinelsBesideRow, 16);
      ranges.push_back({region.window + first, std::min(last, region.window_bytes) - first});
    };
    for_each_run(tensor.view(nullptr), 0, tensor.count(), add_row);
  }
  return ranges;
}

}  // namespace kg::check
