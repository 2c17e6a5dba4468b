// Calls the launcher for kernelgate's own rms_norm suite, which brings the reference, cases and bounds.
#include <kernelgate/kernel.hpp>

void rms_norm(const float* x, const float* w, float* y, int rows, int cols, float eps, cudaStream_t stream);

void launch(const kg::Call& call) {
  const kg::Tensor x = call.tensor("x");
  rms_norm(x.data<float>(), call.tensor("w").data<float>(), call.tensor("y").data<float>(), x.size(0),
           x.size(1), call.real("eps"), call.stream());
}

KG_KERNEL("rms_norm", "tutorial", launch)
    .only("dtype", {"f32"})
    .only("weight", {1})
    .only("bias", {0})
    .only("scale", {1})
    .only("residual", {0})
    .contiguous()
    .capturable();
