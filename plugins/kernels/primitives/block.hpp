// Scans and reductions over a wave or a block. Those over a block keep their scratch for the whole launch,
// so a kernel calls each only once.
#pragma once

#include <kernelgate/gpu.hpp>

namespace kg::primitives {

using namespace gpu;

inline constexpr int kMaxWaves = 1024 / kMinWaveSize;

/// Includes the lane's own value. `operation(earlier, later)` need not commute.
template <class T, class Operation>
__device__ __forceinline__ T wave_scan(T value, Operation operation) {
  for (int distance = 1; distance < wave_size(); distance *= 2) {
    const T earlier = shuffle_up(value, distance);
    if (lane() >= distance) value = operation(earlier, value);
  }
  return value;
}

/// Every lane of each group of `width` gets the group's result.
template <class T, class Operation>
__device__ __forceinline__ T wave_reduce(T value, Operation operation, int width = wave_size()) {
  for (int flip = width / 2; flip > 0; flip /= 2) value = operation(value, shuffle_xor(value, flip));
  return value;
}

template <class T>
struct Scanned {
  T before;  ///< Of all that comes earlier in the block.
  T total;
};

/// Scans one value for each wave, which its last lane gives. T{} must be the identity.
template <class T, class Operation>
__device__ __forceinline__ Scanned<T> scan_waves(T wave_total, Operation operation) {
  __shared__ T totals[kMaxWaves];
  if (lane() == wave_size() - 1) totals[wave_index()] = wave_total;
  __syncthreads();
  Scanned<T> block{};
  const int waves = static_cast<int>(blockDim.x) / wave_size();
  for (int wave = 0; wave < waves; ++wave) {
    if (wave == wave_index()) block.before = block.total;
    block.total = operation(block.total, totals[wave]);
  }
  return block;
}

/// Scans one value for each thread. T{} must be the identity.
template <class T, class Operation>
__device__ __forceinline__ Scanned<T> scan_threads(T value, Operation operation) {
  const T through_own = wave_scan(value, operation);
  const T in_wave = shuffle_up(through_own, 1);
  Scanned<T> block = scan_waves(through_own, operation);
  if (lane() > 0) block.before = operation(block.before, in_wave);
  return block;
}

/// The first thread of each group of `group` threads gets the group's result. `group` is a power of two, up
/// to the block.
template <class T, class Operation>
__device__ __forceinline__ T group_reduce(T value, Operation operation, int group) {
  __shared__ T parts[kMaxWaves];
  value = wave_reduce(value, operation, group < wave_size() ? group : wave_size());
  if (group <= wave_size()) return value;
  if (lane() == 0) parts[wave_index()] = value;
  __syncthreads();
  if ((threadIdx.x & (group - 1)) == 0) {
    for (int wave = 1; wave < group / wave_size(); ++wave)
      value = operation(value, parts[wave_index() + wave]);
  }
  return value;
}

/// The log of the smallest group, up to `threads`, in which no thread has more than `each` of `items`.
inline int group_shift(std::int64_t items, int each, int threads) {
  int shift = 0;
  while ((1 << shift) < threads && (std::int64_t{each} << shift) < items) ++shift;
  return shift;
}

/// How many of `n` elements lie from `first` on, for comparing with places in a tile in 32 bits.
__device__ __forceinline__ int elements_left(std::int64_t first, std::int64_t n) {
  return static_cast<int>(n - first < INT32_MAX ? n - first : INT32_MAX);
}

/// Reads Count vectors that lie `step` elements apart. With `whole`, all are aligned and in range; without,
/// what lies from `n` on reads as zero.
template <class T, int N, int Count>
__device__ __forceinline__ void load_vectors(Vec<T, N> (&to)[Count], const T* from, std::int64_t first,
                                             int step, std::int64_t n, bool whole) {
  if (whole) {
#pragma unroll
    for (int j = 0; j < Count; ++j) to[j] = load<N>(from + first + j * step);
    return;
  }
  const int left = elements_left(first, n);
#pragma unroll
  for (int i = 0; i < Count * N; ++i) {
    const int place = i / N * step + i % N;
    to[i / N][i % N] = place < left ? from[first + place] : T{};
  }
}

}  // namespace kg::primitives
