// The two functions of ../rows.cu, for the CPU.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/function.h>

#include <algorithm>
#include <cstdint>

namespace {

using tvm::ffi::TensorView;

char* row_of(TensorView matrix, int64_t row) {
  TVM_FFI_CHECK(matrix.device().device_type == kDLCPU, ValueError) << "the tensor is not on the CPU";
  return static_cast<char*>(matrix.data_ptr()) + row * matrix.stride(0) * matrix.dtype().bits / 8;
}

int64_t row_bytes(TensorView matrix) { return matrix.size(1) * matrix.dtype().bits / 8; }

int64_t index_at(TensorView idx, int64_t row) {
  TVM_FFI_CHECK(idx.dtype().bits == 32, TypeError) << "the indices must be int32";
  return static_cast<const int32_t*>(idx.data_ptr())[row];
}

void index_rows(TensorView table, TensorView idx, TensorView out,
                const tvm::ffi::Optional<tvm::ffi::Tuple<int64_t, int64_t>>& range) {
  const int64_t start = range.has_value() ? range.value().get<0>() : 0;
  const int64_t length = range.has_value() ? range.value().get<1>() : table.size(0);
  for (int64_t row = 0; row < out.size(0); ++row) {
    const int64_t source = index_at(idx, row) - start;
    if (source >= 0 && source < length) {
      std::copy_n(row_of(table, source), row_bytes(out), row_of(out, row));
    } else {
      std::fill_n(row_of(out, row), row_bytes(out), 0);
    }
  }
}

void store_rows(TensorView k_cache, TensorView v_cache, TensorView idx, TensorView k, TensorView v) {
  for (int64_t row = 0; row < k.size(0); ++row) {
    const int64_t slot = index_at(idx, row);
    if (slot < 0) continue;
    std::copy_n(row_of(k, row), row_bytes(k), row_of(k_cache, slot));
    std::copy_n(row_of(v, row), row_bytes(v), row_of(v_cache, slot));
  }
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(index, index_rows);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(store, store_rows);
