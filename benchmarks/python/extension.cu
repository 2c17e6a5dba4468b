// The kernel of ../ab as a PyTorch extension.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include "../ab/steps.cuh"

at::Tensor stepped_silu_mul(const at::Tensor& x, const at::Tensor& y, std::int64_t steps) {
  constexpr int kThreads = 256;
  TORCH_CHECK(x.is_contiguous() && y.is_contiguous(), "x and y must be contiguous");
  at::Tensor z = at::empty_like(x);
  silu_mul<<<x.numel() / kThreads + 1, kThreads, 0, c10::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<float>(), y.data_ptr<float>(), z.data_ptr<float>(), x.numel(), 1, static_cast<int>(steps));
  return z;
}

TORCH_LIBRARY(steps, m) { m.def("silu_mul", stepped_silu_mul); }
