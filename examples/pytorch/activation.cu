// A PyTorch extension as they are usually written: checks, dispatch, a launch in a macro, some PTX.
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

__device__ __forceinline__ float reciprocal(float x) {
  float result;
  asm("rcp.rn.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

template <class T>
__global__ void silu_mul_kernel(const T* x, const T* y, T* z, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float gate = x[i];
  z[i] = gate * reciprocal(1 + expf(-gate)) * static_cast<float>(y[i]);
}

#define LAUNCH(kernel, count, ...) \
  kernel<<<((count) + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(__VA_ARGS__)

torch::Tensor silu_mul(const torch::Tensor& x, const torch::Tensor& y) {
  TORCH_CHECK(x.is_cuda() && x.sizes() == y.sizes(), "x and y must be alike, and on the GPU");
  TORCH_CHECK(x.is_contiguous(), "x must be contiguous");
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  const torch::Tensor dense_y = y.contiguous();
  torch::Tensor z = torch::empty_like(x);
  if (x.numel() == 0) return z;
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "silu_mul", [&] {
    LAUNCH(silu_mul_kernel, x.numel(), x.data_ptr<scalar_t>(), dense_y.data_ptr<scalar_t>(),
           z.data_ptr<scalar_t>(), x.numel());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return z;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("silu_mul", &silu_mul, py::arg("x"), py::arg("y")); }
