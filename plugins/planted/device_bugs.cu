// The bugs for the GPUs, the emulator and the simulator. They are one file to the compiler, which takes
// longer over the runtime's headers than over all of them.
#include "attention.cuh"
#include "conv.cuh"
#include "copies.cuh"
#include "cp_async.cuh"
#include "experts.cuh"
#include "machine_code.cuh"
#include "norm.cuh"
#include "primitives.cuh"
#include "quantized.cuh"
#include "rope.cuh"
#include "silu_mul.cuh"
#include "softmax.cuh"

namespace kg::gpu::planted {
namespace {

[[maybe_unused]] const bool kRegistered = [] {
  add_norm_bugs();
  add_softmax_bugs();
  add_rope_bugs();
  add_silu_mul_bugs();
  add_copy_bugs();
  add_primitive_bugs();
  add_attention_bugs();
  add_quantized_bugs();
  add_expert_bugs();
  add_conv_bugs();
#if defined(KG_TARGET_AMD)
  add_machine_code_bugs();
#elif defined(__NVCC__)
  add_cp_async_bugs();
#endif
  return true;
}();

}  // namespace
}  // namespace kg::gpu::planted
