// Mistakes of a program's host code, and other ways in which it can end. The tests find each `// here:` mark.
#include <unistd.h>

#include <csignal>

#include "expect.hpp"

__global__ void fill(int* to, int value) { to[blockIdx.x * blockDim.x + threadIdx.x] = value; }  // here: fill
__global__ void add(int* to, int value) { to[threadIdx.x] += value; }                            // here: add

template <int Rows, int Columns>
__global__ void tile(int* to) {
  *to = Rows * Columns;
}

__global__ void await(volatile int* flag) {
  while (*flag == 0) continue;  // here: await
}

__global__ void count_down(int* to, unsigned long left) {
  int value = 1;
  for (; left != 0; left -= 2) value = value * value + 1;  // here: count_down
  *to = value;
}

__global__ void give_up(int* to) {
  if (to == nullptr) __builtin_trap();  // here: give_up
  *to = 1;
}

SCENARIO(right) {
  int* memory = device_ints(64);
  fill<<<1, 64>>>(memory, 1);
  tile<2, 3><<<1, 1>>>(memory);
  tile<2, 3><<<1, 1>>>(memory);
  std::printf("%d\n", read_ints(memory, 1)[0]);
}

/// The same kernels as `right`, with a fault if the environment asks for one.
SCENARIO(regression) {
  if (std::getenv("BREAK") != nullptr) fill<<<1, 65>>>(device_ints(64), 1);
  if (hipDeviceSynchronize() == hipSuccess) right();
}

SCENARIO(overrun) {
  int* memory = nullptr;
  OK(hipMalloc(&memory, 256));  // here: allocation
  fill<<<1, 65>>>(memory, 1);
  std::puts(hipGetErrorName(hipDeviceSynchronize()));
  add<<<1, 1>>>(memory, 1);
  std::puts(hipGetErrorName(hipGetLastError()));
}

SCENARIO(long_copy) {
  int* memory = device_ints(64);
  fill<<<1, 64>>>(memory, 1);
  std::vector<int> host(65);
  EXPECT(hipMemcpy(host.data(), memory, 260, hipMemcpyDeviceToHost) != hipSuccess);  // here: long_copy
}

SCENARIO(use_after_free) {
  int* memory = device_ints(1 << 26);
  OK(hipFree(memory));
  device_ints(1 << 26);
  fill<<<1, 64>>>(memory, 1);
}

SCENARIO(use_after_free_in_stream) {
  int* memory = nullptr;
  OK(hipMallocAsync(&memory, 256, nullptr));
  OK(hipFreeAsync(memory, nullptr));
  fill<<<1, 64>>>(memory, 1);
}

SCENARIO(pageable_memory) {
  std::vector<int> host(64);
  fill<<<1, 64>>>(host.data(), 1);
}

SCENARIO(unmapped) {
  size_t granule = 0;
  int* range = mapped_ints(1, granule);
  fill<<<1, 64>>>(range + granule / sizeof(int) - 63, 1);
}

SCENARIO(unwritten_through_a_copy) {
  int *from = device_ints(4096), *to = device_ints(4096);
  OK(hipMemset(to, 0, 16384));
  OK(hipMemset(from, 0, 8196));
  OK(hipMemcpy(to, from, 16384, hipMemcpyDeviceToDevice));
  add<<<1, 2>>>(to + 2048, 1);
}

SCENARIO(missing_wait) {
  int* memory = device_ints(64);
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  fill<<<1, 64, 0, stream>>>(memory, 1);
  add<<<1, 64>>>(memory, 1);
}

SCENARIO(missing_edge) {
  int *memory = device_ints(64), value = 1;
  void* pointers[] = {&memory, &value};
  hipGraph_t graph;
  hipGraphNode_t node;
  hipGraphExec_t ready;
  OK(hipGraphCreate(&graph, 0));
  for (auto* kernel : {fill, add}) {
    const hipKernelNodeParams launch{
        .blockDim = 64, .func = reinterpret_cast<void*>(kernel), .gridDim = 1, .kernelParams = pointers};
    OK(hipGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  }
  OK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(ready, nullptr));
}

SCENARIO(never_awaited) {
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  fill<<<1, 65, 0, stream>>>(device_ints(64), 1);
}

SCENARIO(waits_for_ever) {
  int* flag = device_ints(1);
  OK(hipMemset(flag, 0, 4));
  await<<<2, 64>>>(flag);  // here: waits_for_ever
  std::puts(hipGetErrorName(hipDeviceSynchronize()));
}

SCENARIO(counts_for_ever) {
  count_down<<<1, 1>>>(device_ints(1), 1);  // here: counts_for_ever
  std::puts(hipGetErrorName(hipDeviceSynchronize()));
}

SCENARIO(traps) {
  give_up<<<1, 1>>>(nullptr);
  std::puts(hipGetErrorName(hipDeviceSynchronize()));
}

/// With an argument, the launch that is left in the stream is a graph's.
SCENARIO(exits_at_once) {
  right();
  int* memory = device_ints(64);
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  const bool in_graph = arguments[0] != nullptr;
  if (in_graph) OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  add<<<1, 65, 0, stream>>>(memory, 1);
  if (in_graph) {
    hipGraph_t graph;
    hipGraphExec_t ready;
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
    OK(hipGraphLaunch(ready, stream));
  }
  _exit(0);
}

SCENARIO(unchecked_refusal) {
  fill<<<1, 2048>>>(device_ints(2048), 1);  // here: unchecked_refusal
}

SCENARIO(checked_refusal) {
  unchecked_refusal();
  EXPECT(hipGetLastError() == hipErrorInvalidConfiguration);
}

SCENARIO(unsupported) {
  right();
  hipArray_t array;
  const hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  OK(hipMallocArray(&array, &format, 8, 8));  // here: unsupported
}

SCENARIO(wrong_result) {
  right();
  std::exit(7);
}

SCENARIO(killed) {
  right();
  std::raise(SIGKILL);
}

SCENARIO(damaged_module) {
  hipModule_t module;
  const char image[64] = "\177ELF";
  FAILS(hipModuleLoadData(&module, image), hipErrorInvalidImage);
}

int main(int, char** words) { return run_scenario(words); }
