// A gather of rows and a store into a cache, exported through TVM-FFI.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

#include <cstdint>

namespace {

using tvm::ffi::TensorView;

constexpr int kThreads = 256;

/// A matrix of 16-bit words, which is all that a copy needs to know of its type.
struct Words {
  explicit Words(TensorView tensor)
      : data(static_cast<uint16_t*>(tensor.data_ptr())),
        width(tensor.size(1) * tensor.dtype().bits / 16),
        stride(tensor.stride(0) * tensor.dtype().bits / 16) {}

  uint16_t* data;
  int64_t width, stride;
};

__global__ void index_kernel(Words table, const int32_t* idx, Words out, int64_t rows, int64_t start,
                             int64_t length) {
  const int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= rows * out.width) return;
  const int64_t row = i / out.width;
  const int64_t source = idx[row] - start;
  const bool inside = source >= 0 && source < length;
  out.data[row * out.stride + i % out.width] = inside ? table.data[source * table.stride + i % out.width] : 0;
}

__global__ void store_kernel(Words from, const int32_t* idx, Words cache, int64_t rows) {
  const int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= rows * from.width) return;
  const int64_t row = i / from.width;
  if (idx[row] >= 0)
    cache.data[idx[row] * cache.stride + i % from.width] = from.data[row * from.stride + i % from.width];
}

cudaStream_t stream_of(TensorView tensor) {
  return static_cast<cudaStream_t>(
      TVMFFIEnvGetStream(tensor.device().device_type, tensor.device().device_id));
}

unsigned blocks_for(TensorView tensor) {
  return (tensor.size(0) * Words(tensor).width + kThreads - 1) / kThreads;
}

void index_rows(TensorView table, TensorView idx, TensorView out,
                tvm::ffi::Optional<tvm::ffi::Tuple<int64_t, int64_t>> range) {
  if (out.numel() == 0) return;
  const int64_t start = range.has_value() ? range.value().get<0>() : 0;
  const int64_t length = range.has_value() ? range.value().get<1>() : table.size(0);
  index_kernel<<<blocks_for(out), kThreads, 0, stream_of(out)>>>(
      Words(table), static_cast<const int32_t*>(idx.data_ptr()), Words(out), out.size(0), start, length);
}

void store_rows(TensorView k_cache, TensorView v_cache, TensorView idx, TensorView k, TensorView v) {
  if (k.numel() == 0) return;
  const auto* slots = static_cast<const int32_t*>(idx.data_ptr());
  store_kernel<<<blocks_for(k), kThreads, 0, stream_of(k)>>>(Words(k), slots, Words(k_cache), k.size(0));
  store_kernel<<<blocks_for(v), kThreads, 0, stream_of(v)>>>(Words(v), slots, Words(v_cache), v.size(0));
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(index, index_rows);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(store, store_rows);
