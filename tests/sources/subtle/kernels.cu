// Each variant has one trait that tests/sources/test_subtle_mistakes.py looks for.
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <kernelgate/kernel.hpp>
#include <stdexcept>

namespace {

cudaStream_t stream_of(const kg::Call& call) { return static_cast<cudaStream_t>(call.stream()); }

enum class Attend { kRight, kWeighsJunkByZero, kFiniteFloor };

__global__ void attend(const float* q, const float* k, const float* v, const int* lengths, float* y,
                       int slots, Attend way) {
  const int row = threadIdx.x, length = lengths[row];
  const auto score = [&](int t) {
    float sum = 0;
    for (int j = 0; j < 32; ++j) sum += q[row * 32 + j] * k[t * 32 + j];
    return t < length ? sum : -INFINITY;
  };
  float top = way == Attend::kFiniteFloor ? -3e5F : -INFINITY, total = 0, sum = 0;
  for (int t = 0; t < slots; ++t) top = fmaxf(top, score(t));
  for (int t = 0; t < slots; ++t) {
    const float weight = expf(score(t) - top), value = v[row * slots + t];
    total += weight;
    sum += t < length || way == Attend::kWeighsJunkByZero ? weight * value : 0;
  }
  y[row] = total > 0 ? sum / total : 0;
}

template <Attend Way>
void launch_attend(const kg::Call& call) {
  const auto floats = [&](const char* name) { return call.tensor(name).data<float>(); };
  if (call.integer("rows") == 0) return;
  attend<<<1, call.integer("rows"), 0, stream_of(call)>>>(floats("q"), floats("k"), floats("v"),
                                                          call.tensor("lengths").data<int>(), floats("y"),
                                                          call.integer("slots"), Way);
}

KG_KERNEL("attend", "right", launch_attend<Attend::kRight>);
KG_KERNEL("attend", "weighs_junk", launch_attend<Attend::kWeighsJunkByZero>);
KG_KERNEL("attend", "needs_finite", launch_attend<Attend::kWeighsJunkByZero>).range(-100, 100, "v");
KG_KERNEL("attend", "finite_floor", launch_attend<Attend::kFiniteFloor>);

__device__ void put(float* to, float value) { *to = value; }

__global__ void rewrites(float* x) {
  const float value = threadIdx.x == 0 ? 1 : x[threadIdx.x];
  x[threadIdx.x] = value != value ? __int_as_float(0x7FFFFFFF) : value;
}

__global__ void all_store_one(float* x) { put(x, 1); }

__global__ void one_stores_another(float* x) {
  put(x, threadIdx.x == 0 ? 2 : 1);
  __syncthreads();
  if (threadIdx.x == 0) *x = 1;
}

__device__ unsigned tickets;

/// With no fence, another block's store of 0 may land last.
__global__ void last_block_overwrites(float* x) {
  *x = 0;
  if (atomicInc(&tickets, gridDim.x - 1) == gridDim.x - 1) *x = 1;
}

void launch_last_block(const kg::Call& call) {
  last_block_overwrites<<<call.integer("n"), 1, 0, stream_of(call)>>>(call.tensor("x").data<float>());
}

__global__ void overlaps(float* x) {
  __shared__ float2 pair;
  if (threadIdx.x == 0) pair.x = 1;
  if (threadIdx.x == 40) pair = {1, 2};
  __syncthreads();
  if (threadIdx.x == 0) *x = pair.x;
}

__global__ void copies_halves(float* x) {
  __shared__ __half2 own[200], last;
  own[threadIdx.x] = __floats2half2_rn(0, threadIdx.x);
  last = own[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) *x = 1 + __low2float(last);
}

__global__ void two_callers(float* x) {
  __shared__ float never_written[2];
  const auto get = [&](int i) { return never_written[i]; };
  const float first = get(0);
  const float second = get(1);
  if (threadIdx.x == 0) *x = first + second;
}

__global__ void peeks_at_neighbours(float* x) {
  if (threadIdx.x == 0) *x = fminf(1, 1 + fabsf(x[blockDim.x + 3]) + fabsf(x[-4]));
}

template <void (*Kernel)(float*)>
void launch_set(const kg::Call& call) {
  Kernel<<<1, call.integer("n"), 0, stream_of(call)>>>(call.tensor("x").data<float>());
}

void throw_two_errors(const kg::Call& call) {
  const std::string n = std::to_string(call.integer("n"));
  throw std::runtime_error(call.integer("n") % 2 == 0 ? "no table for " + n : n + " is odd");
}

KG_KERNEL("set_first", "rewrites", launch_set<rewrites>);
KG_KERNEL("set_first", "all_store_one", launch_set<all_store_one>);
KG_KERNEL("set_first", "one_stores_another", launch_set<one_stores_another>);
KG_KERNEL("set_first", "last_block_overwrites", launch_last_block);
KG_KERNEL("set_first", "overlaps", launch_set<overlaps>);
KG_KERNEL("set_first", "copies_halves", launch_set<copies_halves>);
KG_KERNEL("set_first", "two_callers", launch_set<two_callers>);
KG_KERNEL("set_first", "peeks", launch_set<peeks_at_neighbours>);
KG_KERNEL("set_first", "may_peek", launch_set<peeks_at_neighbours>).waive("bounds", "peeks*", "x", "unused");
KG_KERNEL("set_first", "two_errors", throw_two_errors);

template <class Offset>
__global__ void swap_rows(const std::int64_t* ids, std::uint8_t* pool, std::uint8_t* x) {
  std::uint8_t& pooled = pool[static_cast<Offset>(ids[blockIdx.x] * blockDim.x + threadIdx.x)];
  std::uint8_t& own = x[blockIdx.x * blockDim.x + threadIdx.x];
  const std::uint8_t old = pooled;
  pooled = own;
  own = old;
}

template <class Offset>
void launch_swap(const kg::Call& call) {
  if (call.integer("rows") == 0) return;
  swap_rows<Offset><<<call.integer("rows"), call.integer("cols"), 0, stream_of(call)>>>(
      call.tensor("ids").data<std::int64_t>(), call.tensor("pool").data<std::uint8_t>(),
      call.tensor("x").data<std::uint8_t>());
}

KG_KERNEL("swap_rows", "wide", launch_swap<std::int64_t>);
KG_KERNEL("swap_rows", "signed", launch_swap<std::int32_t>);
KG_KERNEL("swap_rows", "unsigned", launch_swap<std::uint32_t>);

enum class MaskedRow { kNan, kUniform, kUnwritten };

__global__ void softmax(const float* x, float* y, int cols, MaskedRow way) {
  x += threadIdx.x * cols;
  y += threadIdx.x * cols;
  float top = -INFINITY, total = 0;
  for (int j = 0; j < cols; ++j) top = fmaxf(top, x[j]);
  for (int j = 0; j < cols; ++j) total += expf(x[j] - top);
  if (top == -INFINITY && way == MaskedRow::kUnwritten) return;
  for (int j = 0; j < cols; ++j)
    y[j] = top == -INFINITY && way == MaskedRow::kUniform ? 1.0F / cols : expf(x[j] - top) / total;
}

template <MaskedRow Way>
void launch_softmax(const kg::Call& call) {
  softmax<<<1, call.integer("rows"), 0, stream_of(call)>>>(
      call.tensor("x").data<float>(), call.tensor("y").data<float>(), call.integer("cols"), Way);
}

KG_KERNEL("softmax", "nan", launch_softmax<MaskedRow::kNan>);
KG_KERNEL("softmax", "claims_views", launch_softmax<MaskedRow::kNan>).takes_views();
KG_KERNEL("softmax", "uniform", launch_softmax<MaskedRow::kUniform>);
KG_KERNEL("softmax", "declared", launch_softmax<MaskedRow::kNan>).convention("masked_row", "nan");
KG_KERNEL("softmax", "unwritten", launch_softmax<MaskedRow::kUnwritten>).convention("masked_row", "nan");
KG_KERNEL("softmax", "misspelt", launch_softmax<MaskedRow::kNan>).convention("masked_row", "nans");

__global__ void norm_of_exact_sum(const __half* x, __half* r, __half* y, int cols) {
  const int first = threadIdx.x * cols;
  const auto sum = [&](int j) { return __half2float(x[first + j]) + __half2float(r[first + j]); };
  float squares = 0;
  for (int j = 0; j < cols; ++j) squares += sum(j) * sum(j);
  for (int j = 0; j < cols; ++j) {
    y[first + j] = __float2half(sum(j) * rsqrtf(squares / cols + 1e-6F));
    r[first + j] = __float2half(sum(j));
  }
}

void launch_norm(const kg::Call& call) {
  const auto halves = [&](const char* name) { return call.tensor(name).data<__half>(); };
  norm_of_exact_sum<<<1, call.integer("rows"), 0, stream_of(call)>>>(halves("x"), halves("r"), halves("y"),
                                                                     call.integer("cols"));
}

KG_KERNEL("rms_norm", "unrounded", launch_norm);
KG_KERNEL("rms_norm", "declared", launch_norm).convention("residual_sum", "unrounded");

}  // namespace
