// The stand-ins for CUB's tiles and sorts, Thrust, libcu++, cuRAND and groups. A probe named right_ asserts
// its own results. A comment marks the line that a finding must name.
#include <cooperative_groups.h>
#include <curand_kernel.h>

#include <cub/cub.cuh>
#include <kernelgate/sim/thrust.hpp>

#include "probe.cuh"

#undef NDEBUG
#include <cassert>

namespace cg = cooperative_groups;

// As a port defines them for ROCm. They are wrong, to show that they are the ones that run.
__device__ int __dp4a(int, int, int) { return -1; }  // NOLINT(bugprone-reserved-identifier)
__device__ int __vsub4(int, int) { return -2; }      // NOLINT(bugprone-reserved-identifier)

namespace {

PROBE(right_overloads, 1, 1) {
  assert(__dp4a(1, 2, 3) == -1 && __vsub4(3U, 1) == -2 && __vadd4(0x01FF, 1) == 0x0100);
}

template <cub::BlockLoadAlgorithm Load, cub::BlockStoreAlgorithm Store>
__device__ void copy_tile(const float* from, float* to, int count) {
  using Loader = cub::BlockLoad<float, 128, 3, Load>;
  using Storer = cub::BlockStore<float, 128, 3, Store>;
  __shared__ union {
    typename Loader::TempStorage load;
    typename Storer::TempStorage store;
  } storage;
  float items[3];
  Loader(storage.load).Load(from, items, count, -1.0F);
  const int last = Load == cub::BLOCK_LOAD_STRIPED ? 256 + threadIdx.x : 3 * threadIdx.x + 2;
  assert(items[2] == (last < count ? from[last] : -1));
  __syncthreads();
  Storer(storage.store).Store(to, items, count);
}

PROBE(copy_by_cub_tiles, 1, 128) {
  copy_tile<cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_TRANSPOSE>(b.in, b.out, 384);
  copy_tile<cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_DIRECT>(b.in + 384, b.out + 384, 301);
  copy_tile<cub::BLOCK_LOAD_STRIPED, cub::BLOCK_STORE_STRIPED>(b.in + 685, b.out + 685, 200);
  copy_tile<cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_WARP_TRANSPOSE>(b.in + 885, b.out + 885, 139);
}

PROBE(reuses_cub_tile, 1, 128) {
  using Exchange = cub::BlockExchange<float, 128, 2>;
  __shared__ Exchange::TempStorage storage;
  float items[] = {b.in[t], 0};
  for (int pass = 0; pass < 2; ++pass) Exchange(storage).BlockedToStriped(items);  // reuses_cub_tile: race
  b.out[t] = items[0];
}

/// Item j of 210 has the key j % 7 - 3, so a stable sort leaves item 7 * (p % 30) + p / 30 at place p.
PROBE(right_block_sorts, 1, 70) {
  float keys[3];
  int values[3];
  const auto reset = [&] {
    for (int k = 0; k < 3; ++k) keys[k] = b.in[values[k] = 3 * t + k] - 3;
    __syncthreads();
  };
  reset();
  cub::BlockRadixSort<float, 70, 3, int>().Sort(keys, values);
  for (int k = 0, p = 3 * t; k < 3; ++k, ++p)
    assert(values[k] == 7 * (p % 30) + p / 30 && keys[k] == b.in[p / 30] - 3);
  reset();
  cub::BlockRadixSort<float, 70, 3, int>().SortDescendingBlockedToStriped(keys, values);
  for (int k = 0, p = t; k < 3; ++k, p += 70) assert(values[k] == 7 * (p % 30) + 6 - p / 30);
  reset();
  cub::BlockRadixSort<int, 70, 3>().Sort(values, 0, 1);
  for (int k = 0, p = 3 * t; k < 3; ++k, ++p) assert(values[k] == 2 * (p % 105) + p / 105);
  reset();
  cub::BlockMergeSort<float, 70, 3, int>().StableSort(keys, values, std::less<>(), 35, 9.0F);
  for (int k = 0, p = 3 * t; k < 3 && p < 35; ++k, ++p) assert(values[k] == 7 * (p % 5) + p / 5);
}

static_assert(cub::Traits<float>::TwiddleIn(0xBF800000) == 0x407FFFFF &&
              cub::Traits<short>::TwiddleIn(1) == 0x8001);
static_assert(cub::Traits<float>::TwiddleOut(0x407FFFFF) == 0xBF800000 &&
              cub::Traits<unsigned>::TwiddleOut(1) == 1);

using Numbers = std::vector<int>;
using OnDevice = thrust::device_vector<int>;

bool holds(const OnDevice& found, const Numbers& wanted) { return thrust::host_vector<int>(found) == wanted; }

HOST_PROBE(right_device_wide) {
  const OnDevice keys_owner(Numbers{5, 5, -2, 9, 9, 9}), ends(Numbers{0, 2, 6});
  OnDevice first(6), second(6), count(1);
  int *keys = keys_owner.data().get(), *one = first.data().get(), *two = second.data().get(),
      *found = count.data().get();
  const cub::CountingInputIterator<int> places(0);
  size_t bytes = 4096;
  cub::DeviceScan::ExclusiveSumByKey(b.work, bytes, keys, places, one, 6);
  assert(holds(first, {0, 0, 0, 0, 3, 7}));
  cub::DeviceSelect::UniqueByKey(b.work, bytes, keys, places, one, two, found, 6);
  assert(count[0] == 3 && first[1] == -2 && second[2] == 3);
  cub::DevicePartition::If(b.work, bytes, places, one, found, 6, [](int place) { return place % 3 == 0; });
  assert(count[0] == 2 && holds(first, {0, 3, 5, 4, 2, 1}));
  cub::DeviceSegmentedSort::SortKeysDescending(b.work, bytes, one, two, 6, 2, ends.data().get(),
                                               ends.data().get() + 1);
  assert(holds(second, {3, 0, 5, 4, 2, 1}));
  cub::DeviceMergeSort::SortPairs(b.work, bytes, two, one, 6, std::less<>());
  assert(holds(first, {3, 1, 2, 0, 4, 5}));
  // As pairs: (5, 5), (-2, 9), (9, 9), by the second field first.
  const auto fields = [](int2& key) { return cuda::std::tuple<int&, int&>(key.y, key.x); };
  cub::DeviceRadixSort::SortKeysDescending(b.work, bytes, reinterpret_cast<int2*>(keys),
                                           reinterpret_cast<int2*>(one), 3, fields);
  assert(holds(first, {9, 9, -2, 9, 5, 5}));
}

HOST_PROBE(right_thrust) {
  OnDevice keys(Numbers{4, 1, 4, 0, 1, 4}), values(6), sums(6);
  thrust::sequence(values.begin(), values.end(), 10);
  thrust::sort_by_key(thrust::cuda::par.on(stream), keys.begin(), keys.end(), values.begin());
  assert(holds(values, {13, 11, 14, 10, 12, 15}));
  assert(thrust::lower_bound(keys.begin(), keys.end(), 4) - keys.begin() == 3);
  const auto ends = thrust::reduce_by_key(keys.begin(), keys.end(), values.begin(),
                                          thrust::make_discard_iterator(), sums.begin());
  sums.resize(ends.second - sums.begin());
  assert(holds(sums, {13, 25, 37}));
  thrust::exclusive_scan(sums.begin(), sums.end(), sums.begin(), 1);
  assert(holds(sums, {1, 14, 39}));
  const auto both = thrust::make_zip_iterator(keys.begin(), values.begin());
  thrust::sort(both, both + 6, std::greater<>());
  assert(holds(values, {15, 12, 10, 14, 11, 13}));
  assert(*thrust::min_element(values.begin(), values.end()) == 10);
  keys.resize(thrust::unique(keys.begin(), keys.end()) - keys.begin());
  keys[1] = 7;
  assert(holds(keys, {4, 7, 0}));
  assert(thrust::reduce(thrust::device, b.in, b.in + b.count) == 3067);
  assert(thrust::count_if(thrust::counting_iterator<int>(3), thrust::counting_iterator<int>(9),
                          [](int x) { return x > 4; }) == 4);
}

HOST_PROBE(thrust_overrun) {
  thrust::fill(thrust::device, b.out, b.out + b.count + 1, 0.0F);  // thrust_overrun: bounds
}

/// The values are those of cuRAND 10.4's own header.
PROBE(right_philox, 1, 1) {
  curandStatePhilox4_32_10_t state;
  curand_init(0x123456789ABC, (1ULL << 33) + 5, 7, &state);
  assert(curand(&state) == 0x6ED13878);
  const uint4 four = curand4(&state);
  assert(four.x == 0xE3E8F2C4 && four.w == 0x581B09B);
  assert(curand_uniform(&state) == 0x1.73e9eep-2F);
  assert(fabsf(curand_normal(&state) - 0.186842F) < 2e-6F);
  assert(fabsf(curand_normal(&state) - 0.167963F) < 2e-6F);
  assert(curand_uniform_double(&state) == 0x1.3588bdcp-1);
}

PROBE(default_generator, 1, 1) {
  curandState state;
  curand_init(1, 0, 0, &state);  // default_generator: unsupported
}

__device__ void sum_in_last_block(Buffers b, cuda::memory_order order) {
  float own = 0;
  for (int j = 0; j < 128; ++j) own += b.in[128 * blockIdx.x + j];
  b.work[blockIdx.x] = own;  // relaxed_arrival: race
  if (cuda::atomic_ref<int, cuda::thread_scope_device>(b.zeros[0]).fetch_add(1, order) < 7) return;
  b.out[0] = 0;
  for (int block = 0; block < 8; ++block) b.out[0] += b.work[block];
}

PROBE(sum_released_arrival, 8, 1) { sum_in_last_block(b, cuda::memory_order_acq_rel); }
PROBE(relaxed_arrival, 8, 1) { sum_in_last_block(b, cuda::memory_order_relaxed); }

__device__ float neighbours(const cg::thread_group& group, float* tile, float value) {
  tile[group.thread_rank()] = value;
  group.sync();
  value = tile[group.size() - 1 - group.thread_rank()];
  group.sync();
  return value;
}

PROBE(right_groups, 1, 128) {
  __shared__ float tile[128];
  const cg::thread_block block = cg::this_thread_block();
  assert(neighbours(block, tile, b.in[t]) == b.in[127 - t]);
  assert(neighbours(cg::tiled_partition(block, 16), tile + t / 16 * 16, b.in[t]) == b.in[t ^ 15]);
  const cg::coalesced_group alike = cg::labeled_partition(cg::tiled_partition<32>(block), t % 4);
  assert(alike.size() == 8 && alike.shfl(t, 1) == t / 32 * 32 + 4 + t % 4);
}

}  // namespace
