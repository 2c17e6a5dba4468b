// The distinct values of an array, in no promised order. It allocates, waits, and uses the default stream.
#include <cuda_runtime.h>

#include <cub/cub.cuh>
#include <stdexcept>

namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

struct Buffer {
  explicit Buffer(size_t bytes) { check(cudaMalloc(&data, bytes)); }
  Buffer(const Buffer&) = delete;
  ~Buffer() { static_cast<void>(cudaFree(data)); }
  int* data = nullptr;
};

__global__ void keep_firsts(const int* sorted, int count, int* out, int* kept) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count && (i == 0 || sorted[i] != sorted[i - 1])) out[atomicAdd(kept, 1)] = sorted[i];
}

}  // namespace

int distinct(const int* values, int count, int* out) {
  if (count == 0) return 0;
  const Buffer sorted(count * sizeof(int));
  size_t bytes = 0;
  check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, values, sorted.data, count));
  const Buffer scratch(bytes);
  check(cub::DeviceRadixSort::SortKeys(scratch.data, bytes, values, sorted.data, count));

  const Buffer kept(sizeof(int));
  check(cudaMemset(kept.data, 0, sizeof(int)));
  keep_firsts<<<(count + 255) / 256, 256>>>(sorted.data, count, out, kept.data);
  int result = 0;
  check(cudaMemcpy(&result, kept.data, sizeof result, cudaMemcpyDeviceToHost));
  return result;
}
