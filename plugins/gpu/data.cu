// Generating tensors and summing bytes on the device.
#include <algorithm>
#include <cmath>
#include <kernelgate/generator.hpp>
#include <kernelgate/gpu.hpp>

#include "gpu/runtime.hpp"

namespace kg::services {
namespace {

using namespace gpu;

constexpr int kThreads = 256;

/// A tensor as runs of neighbouring elements, under the dimensions that cannot be merged into them.
struct Layout {
  static constexpr int kMaxOuter = 8;

  std::int64_t count = 1, cols = 1, run = 1;
  int outer = 0;
  std::int64_t sizes[kMaxOuter], strides[kMaxOuter];  // From the innermost outwards.

  explicit Layout(const kg_tensor& tensor) {
    if (tensor.ndim > 0) cols = tensor.shape[tensor.ndim - 1];
    for (int d = tensor.ndim - 1; d >= 0; --d) {
      const std::int64_t size = tensor.shape[d];
      count *= size;
      if (size == 1 || (outer == 0 && tensor.strides[d] == run)) {
        run *= size;
      } else {
        if (outer == kMaxOuter) throw Unsupported("too many strided dimensions");
        sizes[outer] = size;
        strides[outer++] = tensor.strides[d];
      }
    }
  }

  __device__ std::int64_t offset(std::int64_t index) const {
    if (outer == 0) return index;
    std::int64_t rest = index / run;
    std::int64_t place = index - rest * run;
#pragma unroll 1
    for (int d = 0; d + 1 < outer; ++d) {
      place += rest % sizes[d] * strides[d];
      rest /= sizes[d];
    }
    return place + rest * strides[outer - 1];
  }
};

__device__ std::int64_t first_index() { return std::int64_t{blockIdx.x} * kThreads + threadIdx.x; }
__device__ std::int64_t index_step() { return std::int64_t{gridDim.x} * kThreads; }

/// Any fill and layout, from element `first` on. A thread makes one: a loop would hold the generator's many
/// choices in more scalar registers than AMD GPUs have.
__global__ void __launch_bounds__(kThreads)
    fill_elements(void* data, DType dtype, kg_fill fill, Layout layout, std::int64_t first) {
  const std::int64_t i = first + first_index();
  if (i >= layout.count) return;
  const std::uint64_t bits = Generator(fill, dtype, layout.count, layout.cols)(i);
  const std::int64_t place = layout.offset(i);
  if (dtype.bits == 8) static_cast<std::uint8_t*>(data)[place] = bits;
  if (dtype.bits == 16) static_cast<std::uint16_t*>(data)[place] = bits;
  if (dtype.bits == 32) static_cast<std::uint32_t*>(data)[place] = bits;
  if (dtype.bits == 64) static_cast<std::uint64_t*>(data)[place] = bits;
}

/// A float that rounds to T as `value` does, if it is zero or a normal float. For a 16-bit type, what is
/// cut off sets the last bit, so that the second rounding sees that it was no tie.
template <class T>
__device__ float narrow(double value) {
  constexpr std::uint64_t kCut = (1 << 29) - 1;
  const auto bits = bit_cast<std::uint64_t>(value);
  return static_cast<float>(sizeof(T) == 4 ? value
                                           : bit_cast<double>((bits | ((bits & kCut) + kCut)) & ~kCut));
}

/// The fills that large tensors get, 16 bytes at a time. With the kind and type known, the compiler drops
/// most of the generator, and the hardware does the rounding.
template <int Kind, class T>
__global__ void __launch_bounds__(kThreads) fill_vectors(void* data, kg_fill fill, std::int64_t vectors) {
  constexpr int kSize = kVecSize<T>;
  constexpr bool kReal = Kind == KG_FILL_NORMAL;
  fill.kind = Kind;
  fill.values = 0;
  fill.hole_share = 0;
  const Generator generator(fill, kReal ? DType{KG_FLOAT, 64, 1} : DType{KG_UINT, 64, 1}, 0, 0);
  for (std::int64_t i = first_index(); i < vectors; i += index_step()) {
    Vec<std::conditional_t<kReal, float, T>, kSize> values;
#pragma unroll
    for (int j = 0; j < kSize; ++j) {
      const std::uint64_t bits = generator(i * kSize + j);
      if constexpr (kReal) {
        values[j] = narrow<T>(bit_cast<double>(bits));
      } else {
        values[j] = static_cast<T>(bits);
      }
    }
    if constexpr (kReal) {
      store(static_cast<T*>(data) + i * kSize, from_float<T>(values));
    } else {
      store(static_cast<T*>(data) + i * kSize, values);
    }
  }
}

struct VectorFill {
  int kind;
  DType dtype;  ///< KG_UINT stands for any type of that width.
  void (*kernel)(void*, kg_fill, std::int64_t);
};

const VectorFill kVectorFills[] = {
    {KG_FILL_CONSTANT, u8, fill_vectors<KG_FILL_CONSTANT, std::uint8_t>},
    {KG_FILL_CONSTANT, u16, fill_vectors<KG_FILL_CONSTANT, std::uint16_t>},
    {KG_FILL_CONSTANT, u32, fill_vectors<KG_FILL_CONSTANT, std::uint32_t>},
    {KG_FILL_CONSTANT, u64, fill_vectors<KG_FILL_CONSTANT, std::uint64_t>},
    {KG_FILL_BITS, u16, fill_vectors<KG_FILL_BITS, std::uint16_t>},
    {KG_FILL_BITS, u32, fill_vectors<KG_FILL_BITS, std::uint32_t>},
    {KG_FILL_BITS, u64, fill_vectors<KG_FILL_BITS, std::uint64_t>},
    {KG_FILL_NORMAL, f16, fill_vectors<KG_FILL_NORMAL, Half>},
    {KG_FILL_NORMAL, bf16, fill_vectors<KG_FILL_NORMAL, BFloat16>},
    {KG_FILL_NORMAL, f32, fill_vectors<KG_FILL_NORMAL, float>},
};

const VectorFill* find_vector_fill(const kg_fill& fill, DType dtype) {
  if (fill.kind != KG_FILL_CONSTANT && (fill.values != 0 || fill.hole_share > 0)) return nullptr;
  // With a smaller end or range, a value could fall among the subnormal floats, where `narrow` fails.
  if (fill.kind == KG_FILL_NORMAL && std::min(std::fabs(fill.low), fill.high - fill.low) < 1e-6)
    return nullptr;
  for (const VectorFill& known : kVectorFills) {
    const bool same_type = known.dtype.code == KG_UINT || known.dtype.code == dtype.code;
    if (known.kind == fill.kind && known.dtype.bits == dtype.bits && same_type) return &known;
  }
  return nullptr;
}

/// Adds up a hash of each 64-bit word and its place, as the host's checksum does.
__global__ void __launch_bounds__(kThreads)
    sum_hashes(const std::uint64_t* words, std::int64_t pairs, unsigned long long* total) {
  unsigned long long sum = 0;
#pragma unroll 4
  for (std::int64_t i = first_index(); i < pairs; i += index_step()) {
    const auto pair = load<2>(words + 2 * i);
    sum += random_bits(pair[0], 2 * i) + random_bits(pair[1], 2 * i + 1);
  }
  for (int flip = wave_size() / 2; flip > 0; flip /= 2) sum += shuffle_xor(sum, flip);
  if (lane() == 0) atomicAdd(total, sum);
}

Grid grid_for(std::int64_t items, int blocks_per_processor) {
  const std::int64_t most = blocks_per_processor * opened_device().processors;
  return {std::min(ceil_div(items, kThreads), most), kThreads};
}

}  // namespace

void fill(const kg_tensor& tensor, const kg_fill& fill, Stream stream) {
  if (fill.version != KG_FILL_VERSION) throw Unsupported("unknown version of the generator");
  const Layout layout(tensor);
  std::int64_t done = 0;
  const VectorFill* fast = find_vector_fill(fill, tensor.dtype);
  if (fast != nullptr && layout.outer == 0 && reinterpret_cast<std::uintptr_t>(tensor.data) % 16 == 0) {
    const int size = 16 / size_of(tensor.dtype);
    const std::int64_t vectors = layout.count / size;
    launch(fast->kernel, grid_for(vectors, 1024), stream, tensor.data, fill, vectors);
    done = vectors * size;
  }
  constexpr std::int64_t kPerLaunch = 1 << 30;  // HIP takes fewer than 2^32 threads.
  for (; done < layout.count; done += kPerLaunch) {
    const std::int64_t blocks = ceil_div(std::min(layout.count - done, kPerLaunch), kThreads);
    launch(fill_elements, {blocks, kThreads}, stream, tensor.data, tensor.dtype, fill, layout, done);
  }
}

std::uint64_t checksum(const void* memory, std::uint64_t bytes, Stream stream) {
  static unsigned long long* total = nullptr;
  if (total == nullptr) throw_on_error(KG_RUNTIME(Malloc)(reinterpret_cast<void**>(&total), sizeof *total));
  const auto pairs = static_cast<std::int64_t>(bytes / 16);
  set_bytes(total, 0, sizeof *total, stream);
  launch(sum_hashes, grid_for(pairs, 16), stream, static_cast<const std::uint64_t*>(memory), pairs, total);
  std::uint64_t sum = 0;
  throw_on_error(KG_RUNTIME(MemcpyAsync)(&sum, total, sizeof sum, KG_RUNTIME(MemcpyDeviceToHost), stream));
  throw_on_error(KG_RUNTIME(StreamSynchronize)(stream));
  return sum;
}

void load_data_kernels() {
  load_kernel(fill_elements);
  for (const VectorFill& known : kVectorFills) load_kernel(known.kernel);
}

}  // namespace kg::services
