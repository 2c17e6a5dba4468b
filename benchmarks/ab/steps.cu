// That kernel as a plugin, with STEPS multiplications.
#include <kernelgate/kernel.hpp>

#include "steps.cuh"

namespace {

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
