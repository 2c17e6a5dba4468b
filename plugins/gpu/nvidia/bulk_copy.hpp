// Hopper's bulk copy engine, which fills what lies outside a tensor with zeros, and the barriers that it
// signals.
#pragma once

#include <algorithm>
#include <vector>

#include "gpu/nvidia/driver.hpp"
#include "gpu/nvidia/mma.hpp"

namespace kg::nvidia {

/// Passes when its arrivals and its expected bytes are all in, and then starts its next phase.
class Barrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
  }
  /// Until the latest phase of this parity is over.
  __device__ void wait(unsigned parity) {
    asm volatile(
        "{ .reg .pred over;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
        "@!over bra again; }" ::"r"(address()),
        "r"(parity)
        : "memory");
  }
  __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

/// After barriers are initialised, and before the block's own barrier.
__device__ __forceinline__ void fence_for_bulk_copies() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// The coordinates start with the innermost.
__device__ __forceinline__ void copy_tile(unsigned to, const CUtensorMap& map, int column, int row,
                                          Barrier& done) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
      "[%4];"
      :
      : "r"(to), "l"(&map), "r"(column), "r"(row), "r"(done.address())
      : "memory");
}

__device__ __forceinline__ void copy_tile(unsigned to, const CUtensorMap& map, int column, int row, int layer,
                                          Barrier& done) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], "
      "[%5];"
      :
      : "r"(to), "l"(&map), "r"(column), "r"(row), "r"(layer), "r"(done.address())
      : "memory");
}

/// For tiles of the size `box`, from the innermost dimension on. Their rows are 128 bytes, and get the
/// swizzle that wgmma reads.
inline CUtensorMap tensor_map(const Tensor& tensor, const std::vector<cuuint32_t>& box) {
  static const auto encode = KG_DRIVER(cuTensorMapEncodeTiled);
  const int bytes = size_of(tensor.dtype());
  std::vector<cuuint64_t> sizes, strides;
  for (int d = tensor.rank() - 1; d >= 0; --d) {
    sizes.push_back(tensor.size(d));
    strides.push_back(gpu::ceil_div(tensor.stride(d) * bytes, 16) * 16);  // A lone row's may be any number.
  }
  const std::vector<cuuint32_t> steps(box.size(), 1);
  CUtensorMap map;
  throw_on_driver_error(encode(&map,
                               bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16,
                               tensor.rank(), tensor.data(), sizes.data(), strides.data() + 1, box.data(),
                               steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                               CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

/// The barriers of a ring of stages in shared memory.
template <unsigned Count>
struct Stages {
  /// The whole block calls it. Returns the address of the dynamic shared memory, aligned for the swizzle.
  __device__ __forceinline__ unsigned start(int readers) {
    if (threadIdx.x < Count) {
      filled[threadIdx.x].init(1);
      emptied[threadIdx.x].init(readers);
      fence_for_bulk_copies();
    }
    __syncthreads();
    return (shared_address(gpu::dynamic_shared<char>()) + 1023) & ~1023U;
  }

  Barrier filled[Count], emptied[Count];
};

/// One thread calls it, to send the operands of all of its block's tiles through the ring. A stage has
/// `Height` rows of x and then `Width` rows of w, each of `Depth` elements in 128 bytes.
template <int Height, int Width, int Depth, unsigned Count, class Tiling>
__device__ __forceinline__ void feed_tiles(Stages<Count>& stages, unsigned ring, const CUtensorMap& x,
                                           const CUtensorMap& w, const Tiling& tiling, int steps) {
  constexpr int kRowBytes = 128, kStageBytes = (Height + Width) * kRowBytes;
  unsigned turn = 0;
  for (int tile = blockIdx.x; tile < tiling.count(); tile += gridDim.x) {
    const auto corner = tiling[tile];
    for (int step = 0; step < steps; ++step, ++turn) {
      const unsigned stage = turn % Count, to = ring + stage * kStageBytes;
      stages.emptied[stage].wait(turn / Count % 2 ^ 1);
      stages.filled[stage].arrive_expecting(kStageBytes);
      copy_tile(to, x, step * Depth, static_cast<int>(corner.row), stages.filled[stage]);
      copy_tile(to + Height * kRowBytes, w, step * Depth, static_cast<int>(corner.column),
                stages.filled[stage]);
    }
  }
}

}  // namespace kg::nvidia
