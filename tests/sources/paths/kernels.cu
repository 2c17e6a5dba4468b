// Copies, some with a path that no fixed case takes. The tests find lines by their comments.
#include <cuda_runtime.h>

#include <cstdlib>
#include <kernelgate/kernel.hpp>

namespace {

using Element = std::uint16_t;

template <class Word, class Offset = std::size_t>
__global__ void copy_rows(const Element* x, Element* y, std::int64_t cols, bool is_never_set) {
  const Offset start = static_cast<Offset>(blockIdx.x) * static_cast<Offset>(cols);
  const auto* from = reinterpret_cast<const Word*>(x + start);
  auto* to = reinterpret_cast<Word*>(y + start);
  const std::int64_t words =
      cols * static_cast<std::int64_t>(sizeof(Element)) / static_cast<std::int64_t>(sizeof(Word));
  for (std::int64_t i = threadIdx.x; i < words; i += blockDim.x) {
    to[i] = from[i];  // always
  }
  if (is_never_set) {
    y[threadIdx.x] = 0;  // never in the kernel
  }
}

__global__ void copy_with_tickets(const Element* x, Element* y, std::int64_t cols, unsigned* next) {
  __shared__ std::size_t row;
  if (threadIdx.x == 0) row = atomicAdd(next, 1);
  __syncthreads();
  for (std::int64_t i = threadIdx.x; i < cols; i += blockDim.x) y[row * cols + i] = x[row * cols + i];
}

/// `step` is 0 if each thread copies one element, or else the number of threads.
__global__ void copy_flat(const Element* x, Element* y, std::int64_t count, std::int64_t step) {
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += step) {
    y[i] = x[i];
    if (step == 0) break;
  }
}

__global__ void clear_row_starts(Element* y, std::int64_t cols) { y[(1000 + threadIdx.x) * cols] = 0; }

template <class Kernel>
void run(const kg::Call& call, Kernel kernel) {
  const kg::Tensor x = call.tensor("x");
  if (x.count() == 0) return;
  kernel<<<x.size(0), 32, 0, static_cast<cudaStream_t>(call.stream())>>>(
      x.data<Element>(), call.tensor("y").data<Element>(), x.size(1), x.size(0) < 0);
}

bool is_aligned(const kg::Call& call, int bytes) {
  return call.tensor("x").aligned(bytes) && call.tensor("y").aligned(bytes);
}

/// Its fast path is for one width, and wants addresses that are multiples of `Alignment`.
template <int Alignment>
void with_fast_width(const kg::Call& call) {
  const kg::Tensor x = call.tensor("x");
  if (x.size(0) < 0) {
    run(call, copy_rows<std::uint32_t>);  // never in the launcher
  } else if (x.size(1) == 37 * 40 && x.size(0) % 4 == 0 && is_aligned(call, Alignment)) {
    run(call, copy_rows<uint4>);  // fast
  } else {
    run(call, copy_rows<Element>);
  }
}

void refuses_most(const kg::Call& call) {
  const kg::Tensor x = call.tensor("x");
  if (x.size(0) % 16 != 0 || x.size(0) == 0) throw kg::Unsupported("the batch does not fill its tiles");
  if (x.size(1) % 96 != 0 || x.size(1) == 0) throw kg::Unsupported("the width must be a multiple of 96");
  run(call, copy_rows<Element>);
}

template <class Offset>
void with_offset(const kg::Call& call) {
  run(call, copy_rows<Element, Offset>);
}

void with_tickets(const kg::Call& call) {
  const kg::Tensor x = call.tensor("x");
  const auto stream = static_cast<cudaStream_t>(call.stream());
  cudaMemsetAsync(call.workspace(), 0, sizeof(unsigned), stream);
  copy_with_tickets<<<x.size(0), 32, 0, stream>>>(x.data<Element>(), call.tensor("y").data<Element>(),
                                                  x.size(1), call.workspace<unsigned>());
  if (cudaStreamSynchronize(stream) != cudaSuccess) std::abort();
}

template <bool Loops>
void with_capped_grid(const kg::Call& call) {
  constexpr std::int64_t kThreads = 64;
  constexpr std::int64_t kMostBlocks = 65'535;
  const kg::Tensor x = call.tensor("x");
  const std::int64_t blocks = std::min(x.count() / kThreads + 1, kMostBlocks);
  copy_flat<<<blocks, kThreads, 0, static_cast<cudaStream_t>(call.stream())>>>(
      x.data<Element>(), call.tensor("y").data<Element>(), x.count(), Loops ? blocks * kThreads : 0);
}

void clears_first(const kg::Call& call) {
  const kg::Tensor y = call.tensor("y");
  if (y.size(0) > 2000 && y.size(1) > 0)
    clear_row_starts<<<1, 32, 0, static_cast<cudaStream_t>(call.stream())>>>(y.data<Element>(), y.size(1));
  run(call, copy_rows<Element>);
}

void twice(const kg::Call& call) {
  run(call, copy_rows<Element>);
  run(call, copy_rows<Element>);
}

KG_KERNEL("copy", "right", with_fast_width<16>).contiguous();
KG_KERNEL("copy", "unaligned", with_fast_width<2>).contiguous();
KG_KERNEL("copy", "half_aligned", with_fast_width<8>).contiguous();
KG_KERNEL("copy", "refuses_most", refuses_most).contiguous();
KG_KERNEL("copy", "wide", with_offset<std::size_t>).contiguous();
KG_KERNEL("copy", "signed", with_offset<std::int32_t>).contiguous();
KG_KERNEL("copy", "unsigned", with_offset<std::uint32_t>).contiguous();
KG_KERNEL("copy", "tickets", with_tickets).contiguous().workspace([](const kg::Call&) {
  return sizeof(unsigned);
});
KG_KERNEL("copy", "capped", with_capped_grid<false>).contiguous();
KG_KERNEL("copy", "capped_with_loop", with_capped_grid<true>).contiguous();
KG_KERNEL("copy", "clears_first", clears_first).contiguous();
KG_KERNEL("copy", "twice", twice).contiguous();

}  // namespace
