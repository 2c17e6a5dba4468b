// reduce of int32 with Hopper's asynchronous units. Bulk copies fetch the tiles and store the result. A wgmma
// of bytes with a matrix of ones sums each of the four bytes of the words.
#include "planted.cuh"

namespace kg::gpu::planted {
namespace {

/// A is 64 rows of 32 bytes, and B has 8 rows. Each is stored as blocks of 8 rows by 16 bytes.
constexpr int kTileWords = 64 * 32 / 4, kOnesBytes = 8 * 32;

struct alignas(128) Shared {
  unsigned fetched[kTileWords], tile[kTileWords];
  unsigned char ones[kOnesBytes];
  uint4 result;
  std::uint64_t arrived;
};

__device__ unsigned address_of(const void* shared) { return __cvta_generic_to_shared(shared); }
__device__ void fence_for_async_units() { asm volatile("fence.proxy.async;" : : : "memory"); }

/// Starts a copy, which ends the mbarrier's phase.
template <Mistake M>
__device__ void fetch(Shared& shared, const unsigned* from, unsigned bytes) {
  const unsigned arrived = address_of(&shared.arrived),
                 expected = M == kMbarrierNeverCompletes ? sizeof shared.fetched : bytes;
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
               :
               : "r"(arrived), "r"(expected)
               : "memory");
  if (bytes == 0) return;
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(address_of(shared.fetched)), "l"(from), "r"(bytes), "r"(arrived)
               : "memory");
}

__device__ void await_phase(Shared& shared, unsigned parity) {
  for (unsigned is_over = 0; is_over == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(is_over)
                 : "r"(address_of(&shared.arrived)), "r"(parity)
                 : "memory");
  }
}

__device__ std::uint64_t descriptor_of(const void* matrix) {
  constexpr std::uint64_t kToNextColumns = 128 / 16, kToNextRows = 256 / 16;
  return address_of(matrix) % (1 << 18) / 16 | kToNextColumns << 16 | kToNextRows << 32;
}

__device__ void start_product(Shared& shared, unsigned (&sums)[4]) {
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%0, %1, %2, %3}, %4, %5, 1;\n"
      "wgmma.commit_group.sync.aligned;"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "l"(descriptor_of(shared.tile)), "l"(descriptor_of(shared.ones))
      : "memory");
}

__device__ void await_products(unsigned (&sums)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
               :
               : "memory");
}

template <Mistake M>
__device__ void store_result(Shared& shared, uint4* to) {
  fence_for_async_units();
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;\n cp.async.bulk.commit_group;"
               :
               : "l"(to), "r"(address_of(&shared.result))
               : "memory");
  if (M != kTmaSourceOverwritten) asm volatile("cp.async.bulk.wait_group.read 0;" : : : "memory");
  shared.result = {};  // As for another round.
  asm volatile("cp.async.bulk.wait_group 0;" : : : "memory");
}

template <Mistake M>
__global__ void sum_on_hopper(const unsigned* x, std::int64_t n, uint4* y) {
  __shared__ Shared shared;
  // Column c of the product sums byte c of each word.
  for (int i = threadIdx.x; i < kOnesBytes; i += kThreads) shared.ones[i] = i / 16 % 8 == i % 4;
  if (threadIdx.x == 0) {
    shared.result = {};
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" : : "r"(address_of(&shared.arrived)) : "memory");
  }
  fence_for_async_units();
  __syncthreads();

  unsigned sums[4] = {};
  for (std::int64_t first = 0, parity = 0; first < n; first += kTileWords, parity ^= 1) {
    const int count = min(n - first, std::int64_t{kTileWords}), copied = count / 4 * 4;
    if (threadIdx.x == 0) fetch<M>(shared, x + first, copied * sizeof *x);
    if (M != kTmaNotAwaited) await_phase(shared, parity);
    if (M != kWgmmaSourceOverwritten) await_products(sums);
    __syncthreads();
    for (int i = threadIdx.x; i < kTileWords; i += kThreads)
      shared.tile[i] = i < copied ? shared.fetched[i] : i < count ? x[first + i] : 0;
    if (M == kTmaNotAwaited) await_phase(shared, parity);
    if (M != kNoProxyFence) fence_for_async_units();
    __syncthreads();
    start_product(shared, sums);
  }
  if (M != kWgmmaNotAwaited) await_products(sums);

  // A lane has columns 2 * (lane % 4) and the next, of two rows.
  if (threadIdx.x % 4 < 2)
    atomicAdd(&shared.result.x, (sums[0] + sums[2] + ((sums[1] + sums[3]) << 8)) << 16 * (threadIdx.x % 4));
  await_products(sums);
  __syncthreads();
  if (threadIdx.x == 0) store_result<M>(shared, y);
}

__global__ void take_result(const uint4* from, unsigned* y) { *y = from->x; }

template <Mistake M>
void add_hopper_sum(const char* variant) {
  const auto run = [](const Call& call) {
    const Tensor x = call.tensor("x");
    launch(sum_on_hopper<M>, {1, kThreads}, call.stream(), x.data<unsigned>(), x.count(),
           call.workspace<uint4>());
    launch(take_result, {1, 1}, call.stream(), call.workspace<uint4>(), call.tensor("y").data<unsigned>());
  };
  add("reduce", variant, run)
      .only("dtype", {"i32"})
      .only("operation", {"sum"})
      .aligned(16, "x")
      .archs({"sm_90"})
      .workspace([](const Call&) -> std::size_t { return sizeof(uint4); });
}

[[maybe_unused]] const bool kRegistered = [] {
  add_hopper_sum<kNone>("hopper-twin");
  add_hopper_sum<kTmaNotAwaited>("tma-not-awaited");
  add_hopper_sum<kWgmmaNotAwaited>("wgmma-not-awaited");
  add_hopper_sum<kWgmmaSourceOverwritten>("wgmma-source-overwritten");
  add_hopper_sum<kTmaSourceOverwritten>("tma-source-overwritten");
  add_hopper_sum<kNoProxyFence>("no-proxy-fence");
  add_hopper_sum<kMbarrierNeverCompletes>("mbarrier-never-completes");
  return true;
}();

}  // namespace
}  // namespace kg::gpu::planted
