// Uses HIP's API as programs do, and tests what it returns. No scenario may have a finding.
#include <hip/hip_ext.h>
#include <sys/resource.h>

#include <atomic>
#include <thread>

#include "expect.hpp"

using Ints = std::vector<int>;

extern "C" __global__ void fill(int* to, int value) { to[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void add(int* to, int value) { to[blockIdx.x * blockDim.x + threadIdx.x] += value; }
__global__ void sum(int* to, const int* a, const int* b) {
  to[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}
__global__ void idle(int*) {}
__global__ __launch_bounds__(128) void bounded(int* to) { *to = warpSize; }

__global__ void reverse(int* values) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

__constant__ int factors[2];
__device__ int total = 5;
__managed__ int shared_count = 7;
__global__ void use_variables() {
  total += factors[1];
  shared_count += total;
}

SCENARIO(properties) {
  hipDeviceProp_t card;
  OK(hipGetDeviceProperties(&card, 0));
  FAILS(hipGetDeviceProperties(&card, 1), hipErrorInvalidDevice);
  const auto attribute = [](hipDeviceAttribute_t name) {
    int value = -1;
    OK(hipDeviceGetAttribute(&value, name, 0));
    return value;
  };
  EXPECT(attribute(hipDeviceAttributeWarpSize) == card.warpSize);
  EXPECT(attribute(hipDeviceAttributeMultiprocessorCount) == card.multiProcessorCount);
  EXPECT(attribute(hipDeviceAttributeMaxSharedMemoryPerBlock) == static_cast<int>(card.sharedMemPerBlock));
  EXPECT(attribute(hipDeviceAttributeImageSupport) == 0);
  EXPECT(card.arch.hasWarpShuffle && card.arch.has3dGrid && card.arch.hasThreadFenceSystem);
  EXPECT(!card.arch.hasDynamicParallelism && !card.arch.hasFunnelShift);
  int* wave = device_ints(1);
  bounded<<<1, 1>>>(wave);
  EXPECT(read_ints(wave, 1)[0] == card.warpSize);

  hipFuncAttributes kernel;
  OK(hipFuncGetAttributes(&kernel, reinterpret_cast<const void*>(bounded)));
  EXPECT(kernel.maxThreadsPerBlock == 128 && kernel.numRegs > 0);
  int blocks = 0;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, fill, 256, 0));
  EXPECT(blocks * 256 == card.maxThreadsPerMultiProcessor);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 64, card.sharedMemPerBlock + 4));
  EXPECT(blocks == 0);
  std::printf("%s|%s|%d|%d\n", card.name, card.gcnArchName, card.warpSize, card.multiProcessorCount);
}

SCENARIO(errors) {
  int* memory = device_ints(1024);
  const auto error_of = [&](auto kernel, dim3 grid, dim3 block, size_t shared, auto... rest) {
    kernel<<<grid, block, shared>>>(memory, rest...);
    OK(hipDeviceSynchronize());
    const hipError_t error = hipPeekAtLastError();
    EXPECT(hipGetLastError() == error && hipGetLastError() == hipSuccess);
    return error;
  };
  EXPECT(error_of(fill, 1, 1024, 0, 1) == hipSuccess);
  EXPECT(error_of(fill, 1, 1025, 0, 1) == hipErrorInvalidConfiguration);
  EXPECT(error_of(fill, 0, 1, 0, 1) == hipErrorInvalidConfiguration);
  EXPECT(error_of(fill, 1 << 23, 1024, 0, 1) == hipErrorInvalidConfiguration);
  hipDeviceProp_t card;
  OK(hipGetDeviceProperties(&card, 0));
  EXPECT(error_of(idle, dim3(1, card.maxGridSize[1]), 1, 0) == hipSuccess);
  EXPECT(error_of(idle, dim3(1, 1, card.maxGridSize[2] + 1), 1, 0) == hipErrorInvalidConfiguration);
  EXPECT(error_of(reverse, 1, 64, 65536) == hipSuccess);
  EXPECT(error_of(reverse, 1, 64, 65540) == hipErrorInvalidValue);
  EXPECT(error_of(bounded, 1, 1, 0) == hipSuccess);
  EXPECT(error_of(bounded, 1, 129, 0) == hipErrorLaunchFailure);

  void* pointers[] = {&memory, &memory};
  FAILS(hipLaunchCooperativeKernel(reinterpret_cast<const void*>(fill), 100000, 1024, pointers, 0, nullptr),
        hipErrorCooperativeLaunchTooLarge);
  void* none = &none;
  FAILS(hipMalloc(&none, size_t{1} << 40), hipErrorOutOfMemory);
  EXPECT(none == nullptr);
  FAILS(hipFree(memory + 1), hipErrorInvalidValue);
  FAILS(hipMemcpy(nullptr, memory, 4, hipMemcpyDeviceToHost), hipErrorInvalidValue);
  FAILS(hipMemcpyToSymbol(HIP_SYMBOL(total), memory, 8), hipErrorInvalidValue);
  FAILS(hipStreamSynchronize(reinterpret_cast<hipStream_t>(memory)), hipErrorInvalidHandle);
  EXPECT(hipSetDevice(1) == hipErrorInvalidDevice);
  std::thread([] { OK(hipGetLastError()); }).join();
  EXPECT(hipGetLastError() == hipErrorInvalidDevice);
  EXPECT(std::string(hipGetErrorString(hipErrorOutOfMemory)) == "out of memory");
}

SCENARIO(host_memory) {
  int *pinned = nullptr, *managed = nullptr, *unwritten = device_ints(64), *result = device_ints(64);
  Ints own(64, 3);
  OK(hipHostMalloc(&pinned, 256));
  OK(hipMallocManaged(&managed, 256));
  OK(hipHostRegister(own.data(), 256, hipHostRegisterDefault));
  FAILS(hipHostRegister(own.data() + 1, 4, hipHostRegisterDefault), hipErrorHostMemoryAlreadyRegistered);
  // The host's own writes cannot be seen, so a copy of what was never written must not make these so.
  for (int* memory : {pinned, managed, own.data()}) {
    OK(hipMemcpy(memory, unwritten, 256, hipMemcpyDefault));
    std::fill_n(memory, 64, 3);
  }
  sum<<<1, 64>>>(result, pinned, managed);
  sum<<<1, 64>>>(managed, result, own.data());
  OK(hipDeviceSynchronize());
  EXPECT(managed[63] == 9);

  const auto type_of = [](const void* pointer) {
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, pointer));
    return attributes.type;
  };
  EXPECT(type_of(pinned + 5) == hipMemoryTypeHost && type_of(managed) == hipMemoryTypeManaged);
  EXPECT(type_of(result + 63) == hipMemoryTypeDevice && type_of(own.data()) == hipMemoryTypeHost);
  OK(hipHostUnregister(own.data()));
  EXPECT(type_of(own.data()) == hipMemoryTypeUnregistered);
  OK(hipHostFree(pinned));
}

SCENARIO(copies) {
  hipPitchedPtr box;
  const hipExtent extent{12, 2, 2};
  OK(hipMalloc3D(&box, extent));
  OK(hipMemset3D(box, 0, extent));
  OK(hipMemsetD32(static_cast<char*>(box.ptr) + 3 * box.pitch, 0x01020304, 3));
  const Ints corner = {1, 2, 3, 4};
  OK(hipMemcpy2D(box.ptr, box.pitch, corner.data(), 8, 8, 2, hipMemcpyHostToDevice));
  add<<<1, 3>>>(static_cast<int*>(box.ptr), 10);
  Ints all(12);
  hipMemcpy3DParms copy{
      .srcPtr = box, .dstPtr = {all.data(), 12, 12, 2}, .extent = extent, .kind = hipMemcpyDeviceToHost};
  OK(hipMemcpy3D(&copy));
  EXPECT((all == Ints{11, 12, 10, 3, 4, 0, 0, 0, 0, 0x01020304, 0x01020304, 0x01020304}));

  Ints part(2);
  const hip_Memcpy2D driver{.srcXInBytes = 4,
                            .srcMemoryType = hipMemoryTypeDevice,
                            .srcDevice = box.ptr,
                            .srcPitch = box.pitch,
                            .dstMemoryType = hipMemoryTypeHost,
                            .dstHost = part.data(),
                            .dstPitch = 4,
                            .WidthInBytes = 4,
                            .Height = 2};
  OK(hipMemcpyParam2D(&driver));
  EXPECT((part == Ints{12, 4}));
  // ROCm goes by the pointers where the direction is wrong.
  OK(hipMemcpy(part.data(), box.ptr, 8, hipMemcpyHostToDevice));
  EXPECT((part == Ints{11, 12}));
}

SCENARIO(variables) {
  const int factor = 3;
  int value = 0, *address = nullptr;
  OK(hipMemcpyToSymbol(HIP_SYMBOL(factors), &factor, 4, 4));
  shared_count += 100;
  use_variables<<<1, 1>>>();
  OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(total), 4));
  EXPECT(value == 8 && shared_count == 115);
  OK(hipGetSymbolAddress(reinterpret_cast<void**>(&address), HIP_SYMBOL(total)));
  OK(hipMemset(address, 0, 4));
  add<<<1, 1>>>(address, 2);
  EXPECT(read_ints(address, 1)[0] == 2);
}

SCENARIO(large_allocation) {
  constexpr size_t kBytes = size_t{20} << 30;
  size_t before = 0, after = 0, total = 0;
  OK(hipMemGetInfo(&before, &total));
  for (int round = 0; round < 3; ++round) {
    int* memory = nullptr;
    OK(round < 2 ? hipMalloc(&memory, kBytes) : hipMallocManaged(&memory, kBytes));
    OK(hipMemGetInfo(&after, &total));
    EXPECT(round == 2 || before - after == kBytes);
    int* end = memory + kBytes / sizeof(int);
    fill<<<1, 64>>>(end - 64, 4);
    EXPECT(read_ints(end - 1, 1)[0] == 4);
    OK(hipFree(memory));
  }
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  EXPECT(usage.ru_maxrss < 200 << 10);
}

SCENARIO(mappings) {
  size_t granule = 0;
  int* range = mapped_ints(2, granule);
  const int count = 2 * granule / sizeof(int);
  fill<<<count / 256, 256>>>(range, 6);
  EXPECT(read_ints(range, count) == Ints(count, 6));
  // The second half moves, and keeps what was written to it.
  hipMemGenericAllocationHandle_t second;
  const hipMemAccessDesc access{{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};
  OK(hipMemRetainAllocationHandle(&second, range + count / 2));
  OK(hipMemUnmap(range + count / 2, granule));
  OK(hipMemMap(range + count, granule, 0, second, 0));
  OK(hipMemSetAccess(range + count, granule, &access, 1));
  sum<<<1, 64>>>(range, range + 64, range + count);
  EXPECT(read_ints(range, 64) == Ints(64, 12));
  FAILS(hipMemMap(range, granule, 0, second, 0), hipErrorInvalidValue);
}

SCENARIO(streams) {
  hipStream_t first, second;
  hipEvent_t start, filled;
  OK(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
  OK(hipStreamCreateWithPriority(&second, hipStreamNonBlocking, -1));
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&filled));
  int* memory = nullptr;
  OK(hipMallocAsync(&memory, 256, first));
  OK(hipEventRecord(start, first));
  fill<<<1, 64, 0, first>>>(memory, 1);
  OK(hipEventRecord(filled, first));
  OK(hipStreamWaitEvent(second, filled, 0));
  add<<<1, 64, 0, second>>>(memory, 2);
  Ints got(64);
  OK(hipMemcpyAsync(got.data(), memory, 256, hipMemcpyDeviceToHost, second));
  OK(hipFreeAsync(memory, second));
  // The program waits for the callback without a call.
  std::atomic<bool> called = false;
  OK(hipLaunchHostFunc(second, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &called));
  while (!called) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  float milliseconds = 0;
  OK(hipEventElapsedTime(&milliseconds, start, filled));
  EXPECT(got == Ints(64, 3) && milliseconds > 0);

  hipMemPool_t pool;
  uint64_t used = 1, most = 0;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemHigh, &most));
  EXPECT(used == 0 && most == 256);
}

SCENARIO(threads) {
  std::vector<std::jthread> workers;
  for (int id = 0; id < 4; ++id) {
    workers.emplace_back([id] {
      int* memory = device_ints(64);
      void* pointers[] = {&memory, const_cast<int*>(&id)};
      OK(hipLaunchKernel_spt(reinterpret_cast<const void*>(fill), 1, 64, pointers, 0, nullptr));
      for (int i = 0; i < 50; ++i) add<<<1, 64, 0, hipStreamPerThread>>>(memory, 1);
      OK(hipStreamSynchronize_spt(nullptr));
      EXPECT(read_ints(memory, 64) == Ints(64, id + 50));
      OK(hipFree(memory));
    });
  }
}

hipGraph_t capture_two_branches(hipStream_t stream, int* memory, int value) {
  hipStream_t side;
  hipEvent_t fork, join;
  OK(hipStreamCreate(&side));
  OK(hipEventCreate(&fork));
  OK(hipEventCreate(&join));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipEventRecord(fork, stream));
  OK(hipStreamWaitEvent(side, fork, 0));
  fill<<<1, 64, 0, side>>>(memory, value);
  OK(hipMemsetD32Async(memory + 64, 100, 64, stream));
  OK(hipEventRecord(join, side));
  OK(hipStreamWaitEvent(stream, join, 0));
  sum<<<1, 64, 0, stream>>>(memory + 128, memory, memory + 64);
  hipGraph_t graph;
  OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

SCENARIO(captured_graphs) {
  int* memory = device_ints(192);
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  hipGraph_t graph = capture_two_branches(stream, memory, 1);
  size_t nodes = 0, roots = 0, edges = 0;
  OK(hipGraphGetNodes(graph, nullptr, &nodes));
  OK(hipGraphGetRootNodes(graph, nullptr, &roots));
  OK(hipGraphGetEdges(graph, nullptr, nullptr, &edges));
  EXPECT(nodes == 3 && roots == 2 && edges == 2);
  hipGraphExec_t ready;
  OK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  OK(hipGraphDestroy(graph));
  OK(hipGraphLaunch(ready, stream));
  EXPECT(read_ints(memory + 128, 64) == Ints(64, 101));

  hipGraphNode_t culprit;
  hipGraphExecUpdateResult update;
  OK(hipGraphExecUpdate(ready, capture_two_branches(stream, memory, 2), &culprit, &update));
  OK(hipGraphLaunch(ready, stream));
  EXPECT(read_ints(memory + 128, 64) == Ints(64, 102));
  OK(hipGraphCreate(&graph, 0));
  FAILS(hipGraphExecUpdate(ready, graph, &culprit, &update), hipErrorGraphExecUpdateFailure);
  EXPECT(update == hipGraphExecUpdateErrorTopologyChanged);

  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  OK(hipMalloc(&memory, 4));
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  FAILS(hipMalloc(&memory, 4), hipErrorStreamCaptureUnsupported);
  FAILS(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
}

SCENARIO(built_graphs) {
  int *memory = device_ints(64), value = 5, calls = 0;
  Ints got(64);
  hipGraph_t graph;
  hipGraphNode_t clear, kernel, copy, host;
  void* pointers[] = {&memory, &value};
  const hipMemsetParams zeros{.dst = memory, .elementSize = 4, .height = 1, .width = 64};
  hipKernelNodeParams launch{
      .blockDim = 64, .func = reinterpret_cast<void*>(add), .gridDim = 1, .kernelParams = pointers};
  const hipHostNodeParams count{[](void* calls) { ++*static_cast<int*>(calls); }, &calls};
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  OK(hipGraphAddMemsetNode(&clear, graph, nullptr, 0, &zeros));
  OK(hipGraphAddDependencies(graph, &clear, &kernel, 1));
  OK(hipGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, got.data(), memory, 256, hipMemcpyDeviceToHost));
  OK(hipGraphAddHostNode(&host, graph, &copy, 1, &count));
  value = 6;
  hipKernelNodeParams kept;
  OK(hipGraphKernelNodeGetParams(kernel, &kept));
  EXPECT(kept.func == launch.func && *static_cast<int*>(kept.kernelParams[1]) == 5);

  hipGraphExec_t ready;
  OK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  const auto result = [&] {
    OK(hipGraphLaunch(ready, nullptr));
    OK(hipDeviceSynchronize());
    return got[63];
  };
  EXPECT(result() == 5);
  OK(hipGraphExecKernelNodeSetParams(ready, kernel, &launch));
  EXPECT(result() == 6);
  OK(hipGraphNodeSetEnabled(ready, clear, 0));
  EXPECT(result() == 12 && calls == 3);
  OK(hipGraphAddDependencies(graph, &host, &clear, 1));
  FAILS(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0), hipErrorInvalidValue);
}

/// Its argument is a file with a bundle that has `fill`.
SCENARIO(modules) {
  hipModule_t module;
  hipFunction_t function;
  FAILS(hipModuleLoad(&module, "no such file"), hipErrorFileNotFound);
  OK(hipModuleLoad(&module, arguments[0]));
  FAILS(hipModuleGetFunction(&function, module, "absent"), hipErrorNotFound);
  OK(hipModuleGetFunction(&function, module, "fill"));
  struct {
    int* memory;
    int value;
  } packed{device_ints(128), 1};
  size_t bytes = sizeof packed;
  void* pointers[] = {&packed.memory, &packed.value};
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   HIP_LAUNCH_PARAM_END};
  const auto expect_all_filled = [&] {
    EXPECT(read_ints(packed.memory, 128) == Ints(128, packed.value));
    ++packed.value;
  };
  OK(hipModuleLaunchKernel(function, 2, 1, 1, 64, 1, 1, 0, nullptr, pointers, nullptr));
  expect_all_filled();
  OK(hipModuleLaunchKernel(function, 2, 1, 1, 64, 1, 1, 0, nullptr, nullptr, extra));
  expect_all_filled();
  OK(hipExtModuleLaunchKernel(function, 128, 1, 1, 32, 1, 1, 0, nullptr, pointers, nullptr));
  expect_all_filled();
  decltype(&hipModuleLaunchCooperativeKernel) launch = nullptr;
  OK(hipGetProcAddress("hipModuleLaunchCooperativeKernel", reinterpret_cast<void**>(&launch), HIP_VERSION, 0,
                       nullptr));
  OK(launch(function, 2, 1, 1, 64, 1, 1, 0, nullptr, pointers));
  expect_all_filled();
#if HIP_VERSION_MAJOR >= 7
  hipLaunchAttribute together{.id = hipLaunchAttributeCooperative, .val = {.cooperative = 1}};
  const HIP_LAUNCH_CONFIG driver{1, 1, 1, 128, 1, 1, 0, nullptr, &together, 1};
  OK(hipDrvLaunchKernelEx(&driver, function, pointers, nullptr));
  expect_all_filled();
  const hipLaunchConfig_t too_large{100000, 1024, 0, nullptr, &together, 1};
  FAILS(hipLaunchKernelExC(&too_large, reinterpret_cast<const void*>(fill), pointers),
        hipErrorCooperativeLaunchTooLarge);
#endif
  OK(hipModuleUnload(module));
}

int main(int, char** words) { return run_scenario(words); }
