// A team of threads takes each group. One that fits its team's registers is read once.
#include "float8.cuh"
#include "teams.cuh"

namespace kg::gpu::rowwise::quantize_kernel {
namespace {

enum class Target { kFloat8, kInt8, kMxfp4 };

template <class T>
struct Arguments {
  Rows<const T> x;
  Rows<std::uint8_t> q, scales;
  unsigned groups;
  std::int64_t size;
  Target target;
  Float8Format format;
  float most;  ///< The largest number of the target.
};

/// Of a value that has been scaled. Adding 2^23 rounds to the nearest even whole number.
__device__ __forceinline__ unsigned mxfp4_code(float value) {
  const float size = fminf(fabsf(value), 6);
  const float steps = size < 2 ? 2 * size : size < 4 ? size + 2 : size / 2 + 4;
  return (__float_as_uint(steps + 0x1p23F) & 7) | (__float_as_uint(value) >> 28 & 8);
}

template <int N>
__device__ __forceinline__ void write_codes(Target target, const Float8Format& format,
                                            const Vec<float, N>& values, std::uint8_t* group,
                                            std::int64_t first) {
  if (target == Target::kFloat8)
    return store(group + first, bit_cast<Vec<std::uint8_t, N>>(format.encode(values)));
  if (target == Target::kInt8) {
    Vec<std::uint8_t, N> codes;
#pragma unroll
    for (int i = 0; i < N; ++i) codes[i] = static_cast<std::uint8_t>(__float_as_uint(values[i] + 0x1.8p23F));
    return store(group + first, codes);
  }
  if constexpr (N > 1) {
    Vec<std::uint8_t, N / 2> pairs;
#pragma unroll
    for (int i = 0; i < N / 2; ++i)
      pairs[i] = static_cast<std::uint8_t>(mxfp4_code(values[2 * i]) | mxfp4_code(values[2 * i + 1]) << 4);
    store(group + first / 2, pairs);
  }
}

/// Returns the factor for the group's values.
template <class T>
__device__ __forceinline__ float choose_scale(const Arguments<T>& a, float largest, bool writes, unsigned row,
                                              unsigned group) {
  if (a.target == Target::kMxfp4) {
    const unsigned exponent = __float_as_uint(largest) >> 23, biased = exponent > 2 ? exponent - 2 : 0;
    if (writes) a.scales[row][group] = static_cast<std::uint8_t>(biased);
    return __uint_as_float((254 - biased) << 23);
  }
  largest = fmaxf(largest, 1e-10F);
  if (writes) reinterpret_cast<float*>(a.scales[row])[group] = largest / a.most;
  return a.most / largest;
}

template <class T, int N>
__global__ void __launch_bounds__(kMaxThreads) quantize_kernel(Tiling tiling, Arguments<T> a) {
  __shared__ WaveResults<float> maxima;
  const unsigned row = tiling.row() / a.groups, group = tiling.row() % a.groups;
  const T* x = a.x[row] + group * a.size;
  Vec<T, N> packs[kItems];
  float largest = 0;
  unsigned tile = 0;
  Share share = tiling.share(tile);
  await_previous_kernel();
  for (;; share = tiling.share(++tile)) {
    share.read(packs, x);
    share.each([&](int item) {
      const Vec<float, N> values = to_float(packs[item]);
#pragma unroll
      for (int i = 0; i < N; ++i) largest = fmaxf(largest, fabsf(values[i]));
    });
    if (tile + 1 == tiling.tiles) break;
  }
  const float factor =
      choose_scale(a, team_max(largest, maxima), threadIdx.x == 0 && tiling.row() < tiling.rows, row, group);

  std::uint8_t* q = a.q[row] + group * (a.target == Target::kMxfp4 ? a.size / 2 : a.size);
  for (;;) {
    share.each([&](int item) {
      Vec<float, N> values = to_float(packs[item]);
#pragma unroll
      for (int i = 0; i < N; ++i) values[i] *= factor;
      write_codes(a.target, a.format, values, q, (share.first + share.step(item)) * N);
    });
    if (tile == 0) break;
    share = tiling.share(--tile);
    share.read(packs, x);
  }
}

void run(const Call& call) {
  const Tensor x = call.tensor("x"), q = call.tensor("q"), scales = call.tensor("scales");
  const std::int64_t size = x.size(1) / scales.size(1), pack = 16 / size_of(x.dtype());
  const Target target = is_float(q.dtype()) ? Target::kFloat8
                        : q.dtype() == i8   ? Target::kInt8
                                            : Target::kMxfp4;
  with_float_pack(
      x.dtype(), x.aligned(16) && q.aligned(pack) && size % pack == 0, [&]<class T, int N>(Vec<T, N>) {
        const Arguments<T> a{rows_of<const T>(call, "x"),
                             rows_of<std::uint8_t>(call, "q"),
                             rows_of<std::uint8_t>(call, "scales"),
                             static_cast<unsigned>(scales.size(1)),
                             size,
                             target,
                             target == Target::kFloat8 ? Float8Format(q.dtype()) : Float8Format(),
                             target == Target::kFloat8 ? static_cast<float>(largest_finite(q.dtype())) : 127};
        const Plan plan = plan_teams(call, scales.count(), size / N, call.config("items"));
        launch(quantize_kernel<T, N>, early_if_chosen(call, plan.grid), call.stream(), plan.tiling, a);
      });
}

KG_KERNEL("quantize", "portable", run)
    .tune("threads", {128, 256, 512})
    .tune("items", {2, 4, 1})
    .tune("early", {0, 1})
    .supports(require_early_start)
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::gpu::rowwise::quantize_kernel
