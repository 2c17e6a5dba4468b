// Rows of a matrix as packs: 16 bytes where every row is whole and aligned, and single elements otherwise.
#pragma once

#include <initializer_list>
#include <kernelgate/gpu.hpp>

namespace kg::gpu::rowwise {

template <class T>
struct Rows {
  T* data = nullptr;
  std::int64_t stride = 0;

  __device__ T* operator[](std::int64_t row) const { return data + row * stride; }
};

/// Null for an optional tensor that the case lacks. `T` may be wider than an element.
template <class T>
Rows<T> rows_of(const Call& call, const char* name) {
  if (!call.has(name)) return {};
  const Tensor tensor = call.tensor(name);
  return {tensor.data<T>(), tensor.stride(0) * size_of(tensor.dtype()) / std::int64_t{sizeof(T)}};
}

using Names = std::initializer_list<const char*>;

/// Whether the rows of those of these tensors that are present consist of aligned 16-byte packs.
inline bool in_whole_packs(const Call& call, Names names) {
  for (const char* name : names) {
    if (!call.has(name)) continue;
    const Tensor tensor = call.tensor(name);
    if (!tensor.aligned(16) || tensor.size(-1) * size_of(tensor.dtype()) % 16 != 0) return false;
  }
  return true;
}

/// Calls `body` with a pack of the element type: `[&]<class T, int N>(Vec<T, N>) { ... }`.
template <class T, class Body>
void with_pack(bool whole, Body&& body) {
  if (whole) return body(Vec<T, kVecSize<T>>{});
  body(Vec<T, 1>{});
}

template <class Body>
void with_float_pack(DType dtype, bool whole, Body&& body) {
  with_float(dtype, [&]<class T>(T) { with_pack<T>(whole, body); });
}

/// For kernels that move bits and do not read them as numbers.
template <class Body>
void with_bits_pack(DType dtype, bool whole, Body&& body) {
  if (whole || size_of(dtype) == 4) return with_pack<std::uint32_t>(whole, body);
  if (size_of(dtype) == 2) return body(Vec<std::uint16_t, 1>{});
  throw Unsupported(std::string("dtype ") + name_of(dtype));
}

struct Shape {
  std::int64_t rows, cols;
};

/// The shape of these matrices for an op that does not care where a row ends: one long row, if none of
/// them is padded.
inline Shape flattened(const Call& call, Names names) {
  const Tensor first = call.tensor(*names.begin());
  for (const char* name : names) {
    if (call.tensor(name).stride(0) != first.size(1)) return {first.size(0), first.size(1)};
  }
  return {1, first.count()};
}

}  // namespace kg::gpu::rowwise
