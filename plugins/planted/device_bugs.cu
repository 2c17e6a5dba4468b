// The bugs for the GPUs, the emulator and the simulator. They are one file to the compiler, which takes
// longer over the runtime's headers than over all of them.
#include "copies.cuh"
#include "cp_async.cuh"
#include "machine_code.cuh"
#include "norm.cuh"
#include "primitives.cuh"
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
#if defined(KG_TARGET_AMD)
  add_machine_code_bugs();
#elif defined(__NVCC__)
  add_cp_async_bugs();
#endif
  return true;
}();

}  // namespace
}  // namespace kg::gpu::planted
