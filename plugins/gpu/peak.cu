// fp32 arithmetic, reading and writing, each at the device's highest rate.
#include <kernelgate/gpu.hpp>

#include "gpu/runtime.hpp"

namespace kg::services {
namespace {

constexpr int kPeakThreads = 256;
constexpr int kBlocksPerProcessor = 8;
constexpr int kChains = 16;  // Independent, to cover the latency and to pair up on packed units.
constexpr int kSteps = 6400;

/// The sum is never negative. The compiler cannot know, so it keeps the arithmetic.
__global__ void __launch_bounds__(kPeakThreads) multiply_and_add(float factor, float* sink) {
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

using Words = gpu::Vec<unsigned, 4>;
constexpr int kReadsPerThread = 8;  // In flight together, to cover the memory's latency.

/// Now and then a sum is stored here, so that the compiler keeps the loads.
__device__ volatile unsigned rare_sum;

__global__ void __launch_bounds__(kPeakThreads) read_words(const unsigned* from, std::int64_t count) {
  const std::int64_t first = std::int64_t{blockIdx.x} * kPeakThreads * kReadsPerThread + threadIdx.x;
  Words words[kReadsPerThread];
#pragma unroll
  for (int i = 0; i < kReadsPerThread; ++i) {
    const std::int64_t place = first + i * kPeakThreads;
    words[i] = gpu::load_streaming<4>(from + 4 * (place < count ? place : count - 1));
  }
  unsigned sum = 0;
#pragma unroll
  for (const Words& four : words) sum += four[0] + four[1] + four[2] + four[3];
  if (sum == 1) rare_sum = sum;
}

__global__ void __launch_bounds__(kPeakThreads) write_words(unsigned* to, std::int64_t count) {
  const std::int64_t place = std::int64_t{blockIdx.x} * kPeakThreads + threadIdx.x;
  Words words;
#pragma unroll
  for (int i = 0; i < 4; ++i) words[i] = static_cast<unsigned>(place) + i;
  if (place < count) gpu::store(to + 4 * place, words);
}

}  // namespace

void read_memory(const void* memory, std::uint64_t bytes, Stream stream) {
  const auto count = static_cast<std::int64_t>(bytes / sizeof(Words));
  gpu::launch(read_words, {gpu::ceil_div(count, kPeakThreads * kReadsPerThread), kPeakThreads}, stream,
              static_cast<const unsigned*>(memory), count);
}

void write_memory(void* memory, std::uint64_t bytes, Stream stream) {
  const auto count = static_cast<std::int64_t>(bytes / sizeof(Words));
  gpu::launch(write_words, {gpu::ceil_div(count, kPeakThreads), kPeakThreads}, stream,
              static_cast<unsigned*>(memory), count);
}

double fma_peak_work(Stream stream) {
  const int blocks = kBlocksPerProcessor * opened_device().processors;
  gpu::launch(multiply_and_add, {blocks, kPeakThreads}, stream, 0.5F, nullptr);
  return 2.0 * kChains * kSteps * kPeakThreads * blocks;
}

}  // namespace kg::services
