// y = x W^T by cuBLAS, which is loaded when first asked for. Its header may be absent as well, so the few
// calls that are needed are declared here. Each returns 0 for success.
#include <algorithm>
#include <kernelgate/kernel.hpp>

#include "gpu/shared_library.hpp"

namespace kg::nvidia {
namespace {

using Handle = void*;
using GemmEx = int(Handle, int transpose_a, int transpose_b, int m, int n, int k, const void* alpha,
                   const void* a, cudaDataType, int a_stride, const void* b, cudaDataType, int b_stride,
                   const void* beta, void* c, cudaDataType, int c_stride, int compute_type, int algorithm);

constexpr int kAsItIs = 0, kTransposed = 1;        // cublasOperation_t
constexpr int kComputeInFp32 = 68;                 // CUBLAS_COMPUTE_32F
constexpr int kDefaultAlgorithm = -1;              // CUBLAS_GEMM_DEFAULT
constexpr int kNoNarrowPartialSums = 16;           // CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
constexpr std::size_t kWorkspaceBytes = 32 << 20;  // What its manual recommends for Hopper.

const SharedLibrary& library() {
  static const SharedLibrary cublas("libcublas.so." + std::to_string(CUDART_VERSION / 1000));
  return cublas;
}

void require(int status) {
  if (status == 0) return;
  throw Failure(std::string("cuBLAS: ") +
                library().function<const char*(int)>("cublasGetStatusString")(status));
}

/// One for the process, since it is slow to make. With a workspace of its own it allocates nothing in a
/// graph.
struct Session {
  Session() {
    require(library().function<int(Handle*)>("cublasCreate_v2")(&handle));
    require(library().function<int(Handle, int)>("cublasSetMathMode")(handle, kNoNarrowPartialSums));
    cudaMalloc(&workspace, kWorkspaceBytes);
    detail::throw_last_error();
  }

  Handle handle = nullptr;
  void* workspace = nullptr;
  int (*set_stream)(Handle,
                    cudaStream_t) = library().function<int(Handle, cudaStream_t)>("cublasSetStream_v2");
  int (*set_workspace)(Handle, void*, std::size_t) =
      library().function<int(Handle, void*, std::size_t)>("cublasSetWorkspace_v2");
  GemmEx* gemm = library().function<GemmEx>("cublasGemmEx");
};

const Session& session() {
  static const Session one;
  return one;
}

struct Prepared {
  explicit Prepared(const Call&) { session(); }
};

void supports(const Call& call) {
  if ((call.device().flags & KG_DEVICE_SIMULATED) != 0)
    throw Unsupported("cuBLAS is closed, and needs a real GPU");
  for (const char* name : {"x", "w", "y"}) {
    const Tensor tensor = call.tensor(name);
    if (std::max(tensor.size(0), tensor.stride(0)) > INT32_MAX)
      throw Unsupported("cuBLAS takes 32-bit sizes");
  }
  library();
}

void launch(const Call& call) {
  const Tensor x = call.tensor("x");
  const Tensor w = call.tensor("w");
  const Tensor y = call.tensor("y");
  if (y.count() == 0) return;
  const cudaDataType type = x.dtype() == f32 ? CUDA_R_32F : x.dtype() == f16 ? CUDA_R_16F : CUDA_R_16BF;
  const float one = 1, zero = 0;
  const Session& cublas = session();
  require(cublas.set_stream(cublas.handle, call.stream()));
  require(cublas.set_workspace(cublas.handle, cublas.workspace, kWorkspaceBytes));  // A new stream resets it.
  // cuBLAS reads by columns, so to it this is y^T = W x^T, and w holds W^T.
  require(cublas.gemm(cublas.handle, kTransposed, kAsItIs, w.size(0), x.size(0), x.size(1), &one, w.data(),
                      type, w.stride(0), x.data(), type, x.stride(0), &zero, y.data(), type, y.stride(0),
                      kComputeInFp32, kDefaultAlgorithm));
}

KG_KERNEL("gemm", "cublas", launch).supports(supports).prepare<Prepared>().at_least("k", 1).capturable();

}  // namespace
}  // namespace kg::nvidia
