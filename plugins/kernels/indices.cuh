// Row numbers of either integer type, so that one kernel serves both.
#pragma once

#include <kernelgate/gpu.hpp>

namespace kg::gpu::rowwise {

class Indices {
 public:
  explicit Indices(const Tensor& tensor) : data_(tensor.data()), wide_(tensor.dtype() == i64) {}

  __device__ std::int64_t operator[](std::int64_t i) const {
    return wide_ ? static_cast<const std::int64_t*>(data_)[i] : static_cast<const std::int32_t*>(data_)[i];
  }

 private:
  const void* data_;
  bool wide_;
};

}  // namespace kg::gpu::rowwise
