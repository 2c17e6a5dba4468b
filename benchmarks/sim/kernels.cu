// The kernels that speed.cpp times.
#include "kernels/probe.cuh"

namespace {

PROBE(vectorised, b.count / 1024, 256) {
  const float4 x = reinterpret_cast<const float4*>(b.in)[i];
  reinterpret_cast<float4*>(b.out)[i] = make_float4(2 * x.x + 1, 2 * x.y + 1, 2 * x.z + 1, 2 * x.w + 1);
}

PROBE(scalar, b.count / 256, 256) { b.out[i] = 2 * b.in[i] + 1; }

PROBE(shuffles, b.count / 256, 256) { b.out[i] = wave_sum(b.in[i]); }

PROBE(barriers, b.count / 256, 256) {
  __shared__ float tile[256];
  tile[t] = b.in[i];
  for (int by = 128; by > 0; by /= 2) {
    __syncthreads();
    if (t < by) tile[t] += tile[t + by];
  }
  if (t == 0) b.out[blockIdx.x] = tile[0];
}

PROBE(tiny_blocks, b.count, 64) {
  if (t == 0) b.out[blockIdx.x] = b.in[blockIdx.x];
}

HOST_PROBE(launches) {
  for (int i = 0; i < b.count; ++i) kg::gpu::launch(scalar, {1, 64}, stream, b);
}

// The same 16 KB, read and written in[0] times in all.
PROBE(rereads, 1, 256) {
  for (int j = t; j < 4096; j += 256) b.work[j] = 0;
  for (int j = t; j < static_cast<int>(b.in[0]); j += 256) b.work[j % 4096] += 1;
}

}  // namespace
