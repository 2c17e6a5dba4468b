#include <cuda_runtime.h>

#include <kernelgate/kernel.hpp>

namespace {

using Four = float __attribute__((vector_size(16)));

__global__ void gram(const float* x, float* y) {
  const float* tile = x + blockIdx.x * 1024;
  const int column = threadIdx.x % 16, quarter = threadIdx.x / 16;
#if defined(__gfx942__)
  Four sums = {};
  for (int k = quarter; k < 64; k += 4) {
    const float value = tile[column * 64 + k];
    sums = __builtin_amdgcn_mfma_f32_16x16x4f32(value, value, sums, 0, 0, 0);
  }
#else
  float sums[4] = {};
  for (int k = 0; k < 64; ++k) {
    for (int i = 0; i < 4; ++i) sums[i] += tile[(quarter * 4 + i) * 64 + k] * tile[column * 64 + k];
  }
#endif
  for (int i = 0; i < 4; ++i) y[blockIdx.x * 256 + (quarter * 4 + i) * 16 + column] = sums[i];
}

void launch(const kg::Call& call) {
  gram<<<call.integer("tiles"), 64, 0, call.stream()>>>(call.tensor("x").data<float>(),
                                                        call.tensor("y").data<float>());
}

KG_KERNEL("gram", "tiles", launch).contiguous();

}  // namespace
