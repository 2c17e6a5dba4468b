#include <kernelgate/torch.hpp>

#include "activation.cu"

// PTX runs only on NVIDIA hardware. Everywhere else, this is the function's body.
#if KG_REPLACE(reciprocal)
__device__ float reciprocal(float x) { return 1 / x; }
#endif

void launch(const kg::Call& call) {
  kg::TorchCall t(call);
  t.put("z", silu_mul(t["x"], t["y"]));
}

KG_KERNEL("silu_mul", "extension", launch).only("limit", {0});
