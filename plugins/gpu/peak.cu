// fp32 arithmetic at the device's highest rate.
#include <kernelgate/gpu.hpp>

#include "gpu/runtime.hpp"

namespace kg::services {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocksPerProcessor = 8;
constexpr int kChains = 16;  // Independent, to cover the latency and to pair up on packed units.
constexpr int kSteps = 6400;

/// The sum is never negative. The compiler cannot know, so it keeps the arithmetic.
__global__ void __launch_bounds__(kThreads) multiply_and_add(float factor, float* sink) {
  float chains[kChains];
#pragma unroll
  for (int i = 0; i < kChains; ++i) chains[i] = static_cast<float>(threadIdx.x + i);
#pragma unroll 16
  for (int step = 0; step < kSteps; ++step) {
#pragma unroll
    for (int i = 0; i < kChains; ++i) chains[i] = fmaf(chains[i], factor, 1.0F);
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kChains; ++i) sum += chains[i];
  if (sum < 0) *sink = sum;
}

}  // namespace

double fma_peak_work(Stream stream) {
  const int blocks = kBlocksPerProcessor * opened_device().processors;
  gpu::launch(multiply_and_add, {blocks, kThreads}, stream, 0.5F, nullptr);
  return 2.0 * kChains * kSteps * kThreads * blocks;
}

}  // namespace kg::services
