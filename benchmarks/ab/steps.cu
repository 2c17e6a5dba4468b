// silu_mul behind STEPS multiplications by one, so that a build can be made slower by a known share.
#include <kernelgate/kernel.hpp>

namespace {

__global__ void silu_mul(const float* x, const float* y, float* z, std::int64_t count, float one, int steps) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float up = y[i];
#pragma unroll 4
  for (int step = 0; step < steps; ++step) up *= one;
  z[i] = x[i] / (1 + expf(-x[i])) * up;
}

void launch(const kg::Call& call) {
  const std::int64_t count = call.tensor("x").count();
  const int threads = call.config("threads");
  silu_mul<<<count / threads + 1, threads, 0, call.stream()>>>(
      call.tensor("x").data<float>(), call.tensor("y").data<float>(), call.tensor("z").data<float>(), count,
      1, STEPS);
}

KG_KERNEL("silu_mul", "steps", launch)
    .tune("threads", {256, 128})
    .only("dtype", {"f32"})
    .only("limit", {0})
    .contiguous()
    .capturable();

}  // namespace
