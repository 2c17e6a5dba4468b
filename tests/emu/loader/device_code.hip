// Kernels that use what a code object and its runtime give them: printf, assert, variables and hidden
// arguments.
#include <hip/hip_cooperative_groups.h>

#include <cassert>
#include <cfenv>

#include "../runtime/expect.hpp"

// The pointer's alignment leaves four bytes of padding after `counts`, for the overrun to land in.
alignas(8) __device__ int counts[3] = {1, 2, 3};
__device__ int* second_count = &counts[1];
__device__ char letter = 'k';
__constant__ int scales[2] = {10, 20};
__device__ const int kPrimes[] = {2, 3, 5, 7, 11, 13, 17, 19};

namespace ops {

__device__ __forceinline__ void put(int* to, int value) {
  *to = value;  // here: put
}

template <class T>
__global__ void overrun(int index) {
  put(&counts[index], T{1});  // here: overrun
}

}  // namespace ops

__global__ void say(const char* format, double number) {
  if (threadIdx.x % 33 != 0) return;
  const int length = printf("%u.%u: %s|%5.2f|%lld|%c\n", blockIdx.x, threadIdx.x,
                            "a string that is longer than the 56 bytes of one packet's payload", number,
                            -(1LL << 40), letter);
  if (length < 0) printf(format, length);
}

__global__ void say_all() { printf("%u\n", blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void insist(int limit) {
  assert(static_cast<int>(threadIdx.x) < limit);  // here: assert
}

__global__ void use_variables(int* out, int index) {
  out[0] = counts[0] + counts[1] + counts[2] + letter;
  out[1] = *second_count * scales[index] + kPrimes[index + 3];
  counts[2] = 30;
}

__global__ void race() {
  counts[0] = blockIdx.x;  // here: race
}

__global__ void write_to(int* out) { *out = 1; }

__global__ void shapes(int* out) {
  if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z != 0) return;
  const int values[] = {int(gridDim.x), int(gridDim.y), int(gridDim.z), int(blockDim.x), int(blockDim.y),
                        int(blockDim.z),
                        // The dispatch packet has the size of LDS in its eighth word.
                        ((const int*)__builtin_amdgcn_dispatch_ptr())[7]};
  for (int i = 0; i < 7; ++i) out[i] = values[i];
}

__global__ void rotate(int* from, int* to) {
  from[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();
  to[blockIdx.x] = from[(blockIdx.x + 1) % gridDim.x];
}

// One scalar load of 16 bytes serves whether the fourth word is used or not.
__global__ void sum_words(int* out, const int4* __restrict__ words, bool all) {
  const int4 loaded = *words;  // here: wide load
  *out = loaded.x + loaded.y + loaded.z + loaded.w * all;
}

__global__ void halve(float* out, float value) { *out = value / 2; }

__global__ void allocate(void** out, int bytes) { *out = malloc(bytes); }

const int4* three_zeros() {
  int* words = device_ints(3);
  OK(hipMemset(words, 0, 3 * sizeof(int)));
  return reinterpret_cast<const int4*>(words);
}

SCENARIO(prints) {
  say<<<2, 34>>>(nullptr, 2.5);
  OK(hipDeviceSynchronize());
  std::puts("the host");
}

SCENARIO(prints_much) { say_all<<<40, 256>>>(); }

SCENARIO(asserts) {
  insist<<<1, 8>>>(8);
  OK(hipDeviceSynchronize());
  insist<<<1, 8>>>(7);
}

SCENARIO(variables) {
  int* out = device_ints(2);
  const int new_scales[] = {100, 200};
  OK(hipMemcpyToSymbol(scales, new_scales, sizeof new_scales));
  use_variables<<<1, 1>>>(out, 1);
  EXPECT(read_ints(out, 2) == std::vector({6 + 'k', 411}));
  int after[3];
  OK(hipMemcpyFromSymbol(after, counts, sizeof after));
  EXPECT(after[2] == 30);
}

SCENARIO(hidden_arguments) {
  int* out = device_ints(7);
  shapes<<<dim3(2, 3, 4), dim3(5, 6, 7), 520>>>(out);
  EXPECT(read_ints(out, 7) == std::vector({2, 3, 4, 5, 6, 7, 520}));
}

SCENARIO(grid_sync) {
  int *from = device_ints(3), *to = device_ints(3);
  void* pointers[] = {&from, &to};
  for (int round = 0; round < 2; ++round) OK(hipLaunchCooperativeKernel(rotate, 3, 1, pointers, 0, nullptr));
  EXPECT(read_ints(to, 3) == std::vector({1, 2, 0}));
}

SCENARIO(overruns) { ops::overrun<int><<<1, 1>>>(3); }
SCENARIO(sums_three) { sum_words<<<1, 1>>>(device_ints(1), three_zeros(), false); }
SCENARIO(sums_four) { sum_words<<<1, 1>>>(device_ints(1), three_zeros(), true); }
// Half of three times the least subnormal is a tie, which goes to two.
SCENARIO(host_rounds_otherwise) {
  int* out = device_ints(1);
  std::fesetround(FE_TOWARDZERO);
  halve<<<1, 1>>>(reinterpret_cast<float*>(out), 0x3p-149F);
  EXPECT(read_ints(out, 1) == std::vector({2}));
  EXPECT(std::fegetround() == FE_TOWARDZERO);
}

SCENARIO(races) { race<<<2, 1>>>(); }

SCENARIO(writes_a_constant) {
  void* address = nullptr;
  OK(hipGetSymbolAddress(&address, scales));
  write_to<<<1, 1>>>(static_cast<int*>(address) + 1);
}

SCENARIO(allocates) {
  allocate<<<2, 64>>>(reinterpret_cast<void**>(device_ints(2)), std::atoi(arguments[0]));
}

int main(int, char** words) { return run_scenario(words); }
