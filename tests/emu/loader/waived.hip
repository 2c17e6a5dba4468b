// A kernel with a race in an inlined function, under waivers that name functions in several ways.
#include <hip/hip_runtime.h>

#include <kernelgate/kernel.hpp>

__device__ int last_block;

namespace ops {
namespace detail {
__device__ __forceinline__ void note_block() { last_block = blockIdx.x; }
}  // namespace detail

template <class T>
__global__ void gated(const T* x, const T* y, T* z, long count) {
  const long i = blockIdx.x * 64L + threadIdx.x;
  if (i < count) z[i] = x[i] / (1 + expf(-x[i])) * y[i];
  detail::note_block();
}
}  // namespace ops

void launch(const kg::Call& call) {
  const kg::Tensor x = call.tensor("x");
  ops::gated<<<(x.count() + 63) / 64, 64, 0, call.stream()>>>(x.data<float>(), call.tensor("y").data<float>(),
                                                              call.tensor("z").data<float>(), x.count());
}

KG_KERNEL("silu_mul", "by_kernel", launch).waive("race", "ops::gated", "last_block", "any block will do");
KG_KERNEL("silu_mul", "by_helper", launch).waive("race", "ops::detail::note_block", "*", "any block will do");
KG_KERNEL("silu_mul", "by_short_name", launch).waive("race", "note_block", "*", "any block will do");
KG_KERNEL("silu_mul", "other_namespace", launch).waive("race", "other::note_block", "*", "it is another's");
KG_KERNEL("silu_mul", "other_variable", launch).waive("race", "ops::gated", "first_block", "it is another's");
