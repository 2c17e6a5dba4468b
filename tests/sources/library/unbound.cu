#include <cuda_runtime.h>

__device__ float flipped(float value) { return -value; }

__global__ void negate(float* x) { x[threadIdx.x] = flipped(x[threadIdx.x]); }

__global__ void clear(float* x) { x[threadIdx.x] = 0; }
