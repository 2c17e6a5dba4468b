#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/utils/pybind.h>

void launch_sum(const float* x, float* sums, int rows, bool assumes_32_lanes, cudaStream_t stream);
void launch_unused();
extern "C" int cublasCreate_v2(void** handle);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("sum_rows", [](const at::Tensor& x, int rows, bool assumes_32_lanes) {
    TORCH_CHECK(x.is_cuda());
    at::Tensor sums = x.new_empty({rows});
    launch_sum(x.data_ptr<float>(), sums.data_ptr<float>(), rows, assumes_32_lanes,
               c10::cuda::getCurrentCUDAStream());
    return sums;
  });
  module.def("unused", launch_unused);
  module.def("use_blas", [] { return cublasCreate_v2(nullptr); });
}
