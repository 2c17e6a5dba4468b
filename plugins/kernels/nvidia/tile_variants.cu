// The kernels that are written in tiles of 16 x 16, on the tensor cores of sm_80 and later.
#include "gpu/nvidia/tile.hpp"
#include "kernels/attention/tiles.cuh"
#include "kernels/quantized/tiles.cuh"

namespace kg::nvidia::tile_variants {
namespace {

KG_KERNEL("attention", "mma", gpu::attention::launch_in_tiles<Tile>)
    .archs({"sm_8?", "sm_9?", "sm_1??"})
    .fallback_on({kArchsBeyondMma})
    .supports(require_mma)
    .only("dim", {64, 128, 256})
    .deterministic()
    .capturable();

KG_KERNEL("gemm_w4a16", "mma", matrix::widened::launch_int4<Tile>)
    .archs({"sm_8?", "sm_9?", "sm_1??"})
    .fallback_on({"sm_10?", "sm_11?"})
    .supports(require_mma)
    .deterministic()
    .capturable();

// From sm_89 on there are faster instructions for fp8.
KG_KERNEL("gemm_fp8", "mma", matrix::widened::launch_fp8<Tile>)
    .archs({"sm_8?", "sm_9?", "sm_1??"})
    .fallback_on({"sm_89", "sm_1??"})
    .supports(require_mma)
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::nvidia::tile_variants
