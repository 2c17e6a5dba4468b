// The kernels that are written in tiles of 16 x 16, on AMD's matrix cores.
#include "gpu/amd/tile.hpp"
#include "kernels/attention/tiles.cuh"
#include "kernels/quantized/tiles.cuh"

namespace kg::amd::tile_variants {
namespace {

// gfx950 has wider instructions, and from gfx942 and gfx12 on there are faster ones for fp8.
KG_KERNEL("attention", "mfma", gpu::attention::launch_in_tiles<Tile>)
    .archs({"gfx90a", "gfx942", "gfx950"})
    .fallback_on({"gfx950"})
    .only("dim", {64, 128, 256})
    .deterministic()
    .capturable();
KG_KERNEL("attention", "wmma", gpu::attention::launch_in_tiles<Tile>)
    .archs({"gfx11*", "gfx120?"})
    .only("dim", {64, 128, 256})
    .deterministic()
    .capturable();

// Those of gfx90a and gfx11 take a subnormal bf16 for zero.
KG_KERNEL("gemm_w4a16", "mfma", matrix::widened::launch_int4<Tile>)
    .archs({"gfx90a", "gfx942", "gfx950"})
    .fallback_on({"gfx950"})
    .flushes_subnormals()
    .deterministic()
    .capturable();
KG_KERNEL("gemm_w4a16", "wmma", matrix::widened::launch_int4<Tile>)
    .archs({"gfx11*", "gfx120?"})
    .flushes_subnormals()
    .deterministic()
    .capturable();

KG_KERNEL("gemm_fp8", "mfma", matrix::widened::launch_fp8<Tile>)
    .archs({"gfx90a", "gfx942", "gfx950"})
    .fallback_on({"gfx942", "gfx950"})
    .deterministic()
    .capturable();
KG_KERNEL("gemm_fp8", "wmma", matrix::widened::launch_fp8<Tile>)
    .archs({"gfx11*", "gfx120?"})
    .fallback_on({"gfx120?"})
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::amd::tile_variants
