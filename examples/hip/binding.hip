// A binding that includes the kernel's file can instantiate its templates.
#include <kernelgate/kernel.hpp>

#include "silu_mul.hip"

template <class T>
void launch_as(const kg::Call& call) {
  const kg::Tensor x = call.tensor("x");
  silu_mul(x.data<T>(), call.tensor("y").data<T>(), call.tensor("z").data<T>(), x.count(),
           call.config("threads"), call.stream());
}

void launch(const kg::Call& call) {
  if (call.tensor("x").dtype() == kg::f32) return launch_as<float>(call);
  launch_as<__half>(call);
}

KG_KERNEL("silu_mul", "plain_hip", launch)
    .tune("threads", {256, 64, 1024})
    .only("dtype", {"f32", "f16"})
    .only("limit", {0})
    .contiguous()
    .may_alias()
    .capturable();
