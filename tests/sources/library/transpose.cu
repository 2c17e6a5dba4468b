#include <cuda_runtime.h>

#include <kernelgate/kernel.hpp>

namespace {

__global__ void transpose(const float* x, float* y, int side) {
  __shared__ float tile[64][65];
  const int left = blockIdx.x * 64, top = blockIdx.y * 64, lane = threadIdx.x;
  for (int i = threadIdx.y; i < 64; i += 4) {
    tile[i][lane] = x[(top + i) * side + left + lane];
  }
  __syncthreads();
  for (int i = threadIdx.y; i < 64; i += 4) {
    const float value = tile[lane][i];
    y[(left + i) * side + top + lane] = value;
  }
}

void launch(const kg::Call& call) {
  const int side = static_cast<int>(call.integer("side"));
  const dim3 grid(side / 64, side / 64);
  transpose<<<grid, dim3(64, 4), 0, call.stream()>>>(call.tensor("x").data<float>(),
                                                     call.tensor("y").data<float>(), side);
}

KG_KERNEL("transpose", "tiled", launch).contiguous();

}  // namespace
