#include <cuda_runtime.h>

__global__ void unused() {}

void launch_unused() { unused<<<1, 1>>>(); }
