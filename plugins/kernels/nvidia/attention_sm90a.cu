// Attention on Hopper's tensor cores. One thread feeds keys and values through the bulk copy engine, while
// two groups of four waves take 64 queries each. One group's softmax runs while the other multiplies.
//
// In shared memory a tile is slabs of 64 columns, each of which is rows of 128 bytes under the swizzle.
#include "gpu/nvidia/bulk_copy.hpp"
#include "gpu/nvidia/tile.hpp"
#include "gpu/nvidia/wgmma.hpp"
#include "kernels/attention/tiles.cuh"

namespace kg::nvidia::hopper_attention {
namespace {

using namespace gpu;
using attention::Prefill;
using attention::Run;

constexpr int kQueries = 128;
constexpr int kConsumers = 256;
constexpr int kThreads = kConsumers + 128;
constexpr int kStages = 2;
constexpr int kRowBytes = 128;

template <int Dim>
struct Layout {
  static constexpr int kKeys = Dim > 128 ? 64 : 128, kSlabs = Dim / 64;
  static constexpr int kQueryBytes = kSlabs * kQueries * kRowBytes, kTileBytes = kSlabs * kKeys * kRowBytes;
  static constexpr int kBytes = kQueryBytes + 2 * kStages * kTileBytes + 1024;
};

/// The stages through which keys, or values, pass.
struct Ring {
  Barrier filled[kStages], emptied[kStages];
};

template <int Dim>
__device__ __forceinline__ void copy_slabs(unsigned to, const CUtensorMap& map, int rows, int token, int head,
                                           Barrier& done) {
  done.arrive_expecting(Dim / 64 * rows * kRowBytes);
#pragma unroll
  for (int slab = 0; slab < Dim / 64; ++slab)
    copy_tile(to + slab * rows * kRowBytes, map, 64 * slab, head, token, done);
}

template <class T, int Dim>
__global__ void __launch_bounds__(kThreads, 1)
    attend_by_wgmma(const __grid_constant__ CUtensorMap q, const __grid_constant__ CUtensorMap k,
                    const __grid_constant__ CUtensorMap v, Prefill<T> a) {
  using L = Layout<Dim>;
  __shared__ Ring keys, values;
  __shared__ Barrier has_queries;
  const Run run = a.run(blockIdx.x);
  if (run.count == 0) return;
  const unsigned queries_at = (shared_address(dynamic_shared<char>()) + 1023) & ~1023U;
  const auto keys_at = [&](int stage) { return queries_at + L::kQueryBytes + 2 * stage * L::kTileBytes; };
  const auto values_at = [&](int stage) { return keys_at(stage) + L::kTileBytes; };
  if (threadIdx.x < 2 * kStages) {
    Ring& ring = threadIdx.x < kStages ? keys : values;
    ring.filled[threadIdx.x % kStages].init(1);
    ring.emptied[threadIdx.x % kStages].init(kConsumers / 32);
    if (threadIdx.x == 0) has_queries.init(1);
    fence_for_bulk_copies();
  }
  __syncthreads();

  const int first_key = run.first_key(0);
  const auto steps = static_cast<int>(ceil_div(run.past_key(run.count - 1) - first_key, L::kKeys));
  const int group = warp_group();
  if (group == kConsumers / 128) {
    give_up_registers();
    if (threadIdx.x != kConsumers) return;
    copy_slabs<Dim>(queries_at, q, kQueries, run.token, run.head, has_queries);
    for (int step = 0; step < steps; ++step) {
      const int stage = step % kStages, token = run.key_token + first_key + step * L::kKeys;
      keys.emptied[stage].wait(step / kStages % 2 ^ 1);
      copy_slabs<Dim>(keys_at(stage), k, L::kKeys, token, run.kv_head, keys.filled[stage]);
      values.emptied[stage].wait(step / kStages % 2 ^ 1);
      copy_slabs<Dim>(values_at(stage), v, L::kKeys, token, run.kv_head, values.filled[stage]);
    }
    return;
  }

  take_more_registers();
  attention::TileSoftmax<Tile, Dim> softmax(a, run, 16 * wave_index());
  Accumulators<L::kKeys> scores = {};
  has_queries.wait(0);
  for (int step = 0; step < steps; ++step) {
    const int stage = step % kStages;
    keys.filled[stage].wait(step / kStages % 2);
    pin(scores);
    wgmma_begin();
#pragma unroll
    for (int d = 0; d < Dim; d += 16) {
      const std::uint64_t own =
          operand_at(queries_at + (d / 64 * kQueries + 64 * group) * kRowBytes + d % 64 * 2);
      const std::uint64_t other = operand_at(keys_at(stage) + d / 64 * L::kKeys * kRowBytes + d % 64 * 2);
      d == 0 ? wgmma<T, L::kKeys, false>(scores, own, other) : wgmma<T, L::kKeys>(scores, own, other);
    }
    wgmma_finish(scores);
    if (lane() == 0) keys.emptied[stage].arrive();

    softmax.weigh(scores, first_key + step * L::kKeys);
    Tile::Fragment weights[L::kKeys / 16];
#pragma unroll
    for (int j = 0; j < L::kKeys / 16; ++j) {
      weights[j] = Tile::rounded<T>(scores + j * Tile::kSums);
      pin(weights[j].words);
    }
    values.filled[stage].wait(step / kStages % 2);
    pin(softmax.sums);
    wgmma_begin();
#pragma unroll
    for (int j = 0; j < L::kKeys / 16; ++j)
      wgmma_turned<T, Dim>(softmax.sums, weights[j].words,
                           operand_at(values_at(stage) + 16 * j * kRowBytes, L::kKeys * kRowBytes));
    wgmma_finish(softmax.sums);
    if (lane() == 0) values.emptied[stage].arrive();
  }
  softmax.write(a, run);
}

CUtensorMap map_of_heads(const Tensor& tensor, unsigned rows) { return tensor_map(tensor, {64, 1, rows}); }

void run(const Call& call) {
  matrix::with_half(call.tensor("q").dtype(), [&]<class T>(T) {
    const Prefill<T> a(call, kQueries);
    if (a.runs == 0) return;
    with_constant<64, 128, 256>(a.dim, [&](auto dim) {
      using L = Layout<dim()>;
      launch(attend_by_wgmma<T, dim()>, {a.runs, kThreads, L::kBytes}, call.stream(),
             map_of_heads(call.tensor("q"), kQueries), map_of_heads(call.tensor("k"), L::kKeys),
             map_of_heads(call.tensor("v"), L::kKeys), a);
    });
  });
}

KG_KERNEL("attention", "wgmma", run)
    .archs({"sm_90"})
    .only("dim", {64, 128, 256})
    .at_least("keys", 1)
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::nvidia::hopper_attention
