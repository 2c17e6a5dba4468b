// Uses CUDA's runtime as programs do, and tests what it returns. It passes on an H100 too.
#include <cooperative_groups.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include "../runtime/scenario.hpp"

#define OK(call) EXPECT((call) == cudaSuccess)

namespace groups = cooperative_groups;
using Ints = std::vector<int>;

int* device_ints(int count) {
  int* memory = nullptr;
  OK(cudaMalloc(&memory, count * sizeof(int)));
  return memory;
}

Ints read_ints(const int* memory, int count) {
  Ints values(count);
  OK(cudaMemcpy(values.data(), memory, count * sizeof(int), cudaMemcpyDeviceToHost));
  return values;
}

__global__ void fill(int* to, int value) { to[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void add(int* to, int value) { to[blockIdx.x * blockDim.x + threadIdx.x] += value; }
__global__ __launch_bounds__(128) void bounded(int* to) { *to = warpSize; }

SCENARIO(properties) {
  cudaDeviceProp card;
  OK(cudaGetDeviceProperties(&card, 0));
  const std::pair<cudaDeviceAttr, std::size_t> fields[] = {
      {cudaDevAttrWarpSize, card.warpSize},
      {cudaDevAttrMaxRegistersPerBlock, card.regsPerBlock},
      {cudaDevAttrMaxGridDimY, card.maxGridSize[1]},
      {cudaDevAttrComputeCapabilityMajor, card.major},
      {cudaDevAttrMultiProcessorCount, card.multiProcessorCount},
      {cudaDevAttrL2CacheSize, card.l2CacheSize},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, card.sharedMemPerMultiprocessor},
      {cudaDevAttrCooperativeLaunch, card.cooperativeLaunch},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, card.sharedMemPerBlockOptin},
      {cudaDevAttrReservedSharedMemoryPerBlock, card.reservedSharedMemPerBlock},
      {cudaDevAttrClusterLaunch, card.clusterLaunch}};
  for (const auto& [attribute, field] : fields) {
    int value = -1;
    OK(cudaDeviceGetAttribute(&value, attribute, 0));
    EXPECT(static_cast<std::size_t>(value) == field);
  }
  cudaFuncAttributes kernel;
  OK(cudaFuncGetAttributes(&kernel, bounded));
  EXPECT(kernel.maxThreadsPerBlock == 128 && kernel.numRegs > 0 && kernel.binaryVersion == 10 * card.major);
  int blocks = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, fill, 256, 0));
  EXPECT(blocks * 256 == card.maxThreadsPerMultiProcessor);
  bounded<<<1, 1>>>(device_ints(1));
  std::printf("%s|%d|%zu\n", card.name, card.multiProcessorCount, card.sharedMemPerBlockOptin);
}

SCENARIO(refused_launches) {
  int* values = device_ints(256);
  bounded<<<1, 256>>>(values);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  fill<<<1, 32, 60000>>>(values, 1);
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidValue && cudaGetLastError() == cudaErrorInvalidValue);
  // Triton opts in the usual way only if this attribute of later drivers is refused.
  EXPECT(cudaFuncSetAttribute(fill, static_cast<cudaFuncAttribute>(17), 3) == cudaErrorInvalidValue);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(fill, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  fill<<<1, 32, 60000>>>(values, 1);
  bounded<<<1, 1>>>(values);
  OK(cudaGetLastError());
}

SCENARIO(streams_and_graphs) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  int* values = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  OK(cudaMallocAsync(&values, 64 * sizeof(int), stream));
  fill<<<2, 32, 0, stream>>>(values, 1);
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<2, 32, 0, stream>>>(values, 10);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&ready, graph));
  for (int i = 0; i < 3; ++i) OK(cudaGraphLaunch(ready, stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT(read_ints(values, 64) == Ints(64, 31));
}

__constant__ int factors[2];
__device__ int total = 5;
__global__ void print_variables() { printf("%d %.1f %s\n", total += factors[1], 2.5, "text"); }

SCENARIO(variables_and_printf) {
  const int given[] = {1, 2};
  int sum = 0;
  OK(cudaMemcpyToSymbol(factors, given, sizeof given));
  print_variables<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  EXPECT(sum == 7);
}

__global__ void reverse_blocks(int* values) {
  if (threadIdx.x == 0) values[blockIdx.x] = blockIdx.x;
  groups::this_grid().sync();
  if (threadIdx.x == 0) values[gridDim.x + blockIdx.x] = values[gridDim.x - 1 - blockIdx.x];
}

SCENARIO(cooperative_launch) {
  int* values = device_ints(6);
  void* given[] = {&values};
  EXPECT(cudaLaunchCooperativeKernel(reverse_blocks, 100000, 64, given) ==
         cudaErrorCooperativeLaunchTooLarge);
  cudaGetLastError();
  OK(cudaLaunchCooperativeKernel(reverse_blocks, 3, 64, given));
  EXPECT(read_ints(values, 6) == (Ints{0, 1, 2, 2, 1, 0}));
}

SCENARIO(thrust_sort) {
  Ints values(20000);
  for (int i = 0; i < 20000; ++i) values[i] = i * 7919 % 20000;
  thrust::device_vector<int> on_device(values.begin(), values.end());
  thrust::sort(on_device.begin(), on_device.end());
  values = read_ints(on_device.data().get(), 20000);
  for (int i = 0; i < 20000; ++i) EXPECT(values[i] == i);
}

__global__ void overlapping_add(int* to, bool waits) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  if (waits) cudaGridDependencySynchronize();
#endif
  to[threadIdx.x] += 1;
}

/// With an argument, the second launch does not wait for the first.
SCENARIO(dependent_launch) {
  int* values = device_ints(32);
  fill<<<1, 32>>>(values, 0);
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = 1, .blockDim = 32, .attrs = &early, .numAttrs = 1};
  for (const bool waits : {true, arguments[0] == nullptr})
    OK(cudaLaunchKernelEx(&config, overlapping_add, values, waits));
  EXPECT(read_ints(values, 32) == Ints(32, 2));
}

int main(int, char** words) { return run_scenario(words); }
