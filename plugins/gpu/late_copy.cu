// A copy that stands for the worst kernel that could come before one which starts early.
#include <algorithm>
#include <kernelgate/gpu.hpp>

#include "gpu/runtime.hpp"

namespace kg::services {
namespace {

using Piece = gpu::Vec<std::uint32_t, 4>;

constexpr int kLateThreads = 256;
/// Few, so that several copies and the next kernel fit on the device together.
constexpr int kMostLateBlocks = 8;
/// Some 50 us: time for the kernels behind it to start, and for a small one to end.
constexpr long long kDelayCycles = 100000;

__global__ void copy_after_delay(Piece* to, const Piece* from, std::int64_t count) {
  gpu::let_next_kernel_start();
  const long long start = clock64();
  while (clock64() - start < kDelayCycles) {
  }
  for (std::int64_t i = blockIdx.x * kLateThreads + threadIdx.x; i < count;
       i += std::int64_t{gridDim.x} * kLateThreads)
    to[i] = from[i];
  // Only now, so that a row of copies overlap, and whoever waits for the last has waited for all.
  gpu::await_previous_kernel();
}

}  // namespace

void copy_late(void* to, const void* from, std::uint64_t bytes, Stream stream) {
  if (!gpu::can_start_early(opened_device())) throw Unsupported("no kernel starts early here");
  const auto count = static_cast<std::int64_t>(bytes / sizeof(Piece));
  const std::int64_t blocks = std::min<std::int64_t>(gpu::ceil_div(count, kLateThreads), kMostLateBlocks);
  gpu::launch(copy_after_delay, {.blocks = blocks, .threads = kLateThreads, .early = true}, stream,
              static_cast<Piece*>(to), static_cast<const Piece*>(from), count);
}

void load_late_copy() { load_kernel(copy_after_delay); }

}  // namespace kg::services
