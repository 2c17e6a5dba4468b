// A row that fits the registers of its team is read once. A wider one is cut into segments and read twice:
// to summarise each segment, and then to normalise it. Rows go in batches small enough for the second read
// to hit the cache, and each launch normalises one batch and summarises the next.
#include <cfloat>

#include "teams.cuh"

namespace kg::gpu::rowwise {
namespace {

/// Where a maximum starts. It is finite, so that -inf minus the maximum is never NaN.
constexpr float kLowest = -FLT_MAX;
constexpr std::int64_t kMaxSegments = 128;

/// Of some elements: the largest, and the sum of exp(x - top).
struct alignas(8) Summary {
  float top, total;
};

__device__ __forceinline__ float inverse_or_zero(float total) {
  return total == 0 ? 0 : fast_reciprocal(total);
}

template <class T, int N>
__device__ __forceinline__ float largest(const Share& share, const Vec<T, N> (&packs)[kItems], float top) {
  share.each([&](int item) {
    const Vec<float, N> values = to_float(packs[item]);
#pragma unroll
    for (int i = 0; i < N; ++i) top = fmaxf(top, values[i]);
  });
  return top;
}

/// exp(x - top) of a pack, which is also added to `total`.
template <class T, int N>
__device__ __forceinline__ Vec<float, N> exponentials(const Vec<T, N>& pack, float top, float& total) {
  Vec<float, N> values = to_float(pack);
#pragma unroll
  for (int i = 0; i < N; ++i) total += values[i] = fast_exp(values[i] - top);
  return values;
}

template <class T, int N>
__device__ __forceinline__ Vec<T, N> scaled(Vec<float, N> values, float factor) {
#pragma unroll
  for (int i = 0; i < N; ++i) values[i] *= factor;
  return from_float<T>(values);
}

template <class T, int N>
__global__ void __launch_bounds__(kMaxThreads) softmax_kernel(Tiling tiling, Rows<const T> x, Rows<T> y) {
  __shared__ WaveResults<float> tops;
  __shared__ WaveResults<float> totals;
  const Share share = tiling.share(0);
  Vec<T, N> packs[kItems];
  share.read(packs, x[tiling.row()]);
  const float top = team_max(largest(share, packs, kLowest), tops);

  Vec<float, N> powers[kItems];
  float total = 0;
  share.each([&](int item) { powers[item] = exponentials(packs[item], top, total); });
  const float factor = inverse_or_zero(team_sum(total, totals));
  share.each([&](int item) { share.write(y[tiling.row()], item, scaled<T>(powers[item], factor)); });
}

__device__ __forceinline__ void raise_top(Summary& summary, float top) {
  summary = {top, summary.total * fast_exp(summary.top - top)};
}

/// Each wave merges the summaries of a row for itself, which saves two barriers.
__device__ __forceinline__ Summary merged(const Summary* parts, unsigned count) {
  Summary all{kLowest, 0};
  for (unsigned i = lane(); i < count; i += wave_size()) {
    const Summary part = parts[i];
    raise_top(all, fmaxf(all.top, part.top));
    all.total += part.total * fast_exp(part.top - all.top);
  }
  raise_top(all, wave_reduce(all.top, wave_size(), Larger()));
  return {all.top, wave_reduce(all.total, wave_size(), Plus())};
}

/// The first `summarised` rows are normalised, and the others summarised. A segment is that many tiles.
template <class T, int N>
__global__ void __launch_bounds__(kMaxThreads)
    wide_softmax_kernel(Tiling tiling, Rows<const T> x, Rows<T> y, Summary* summaries, unsigned segment,
                        unsigned summarised) {
  const unsigned row = tiling.row();
  const unsigned begin = blockIdx.x * segment;
  const unsigned end = begin + segment < tiling.tiles ? begin + segment : tiling.tiles;
  Summary* const of_row = summaries + std::int64_t{row} * gridDim.x;
  Vec<T, N> packs[kItems] = {};
  Summary summary{kLowest, 0};

  if (row < summarised) {
    for (unsigned tile = begin; tile < end; ++tile) {
      const Share share = tiling.share(tile);
      share.each([&](int item) { packs[item] = load_streaming<N>(share.at<N>(x[row], item)); });
      if (tile == begin) summary = merged(of_row, gridDim.x);
      const float factor = inverse_or_zero(summary.total);
      share.each([&](int item) {
        float unused = 0;
        store_streaming(share.at<N>(y[row], item),
                        scaled<T>(exponentials(packs[item], summary.top, unused), factor));
      });
    }
    return;
  }

  __shared__ WaveResults<float> tops;
  __shared__ WaveResults<float> totals;
  for (unsigned tile = begin; tile < end; ++tile) {
    const Share share = tiling.share(tile);
    share.read(packs, x[row]);
    raise_top(summary, largest(share, packs, summary.top));
    share.each([&](int item) { exponentials(packs[item], summary.top, summary.total); });
  }
  raise_top(summary, team_max(summary.top, tops));
  summary.total = team_sum(summary.total, totals);
  if (threadIdx.x == 0) of_row[blockIdx.x] = summary;
}

/// How rows are cut. With no segments, they fit in registers.
struct Cut {
  bool whole;
  std::int64_t packs, segments = 0;
  int segment = 0, tile = 0;
};

Cut cut_rows(const Call& call) {
  const Tensor x = call.tensor("x");
  const bool whole = in_whole_packs(call, {"x", "y"});
  const std::int64_t packs = whole ? x.size(1) * size_of(x.dtype()) / 16 : x.size(1);
  if (packs <= kMaxThreads * kItems) return {whole, packs};
  const int items = items_for(call, x.size(0) * packs, call.config("items"));
  const int tile = call.config("threads") * std::min(items, kItems);
  const std::int64_t segment = std::max(ceil_div(items, kItems), ceil_div(packs, tile * kMaxSegments));
  return {whole, packs, ceil_div(packs, segment * tile), static_cast<int>(segment), tile};
}

std::size_t workspace(const Call& call) {
  return call.tensor("x").size(0) * cut_rows(call).segments * sizeof(Summary);
}

std::int64_t rows_per_batch(const Call& call) {
  constexpr std::int64_t kHalfOfGridY = 32767;
  const Tensor x = call.tensor("x");
  const auto bytes = static_cast<std::int64_t>(call.device().cache_bytes) * call.config("cache_pct") / 100;
  const std::int64_t most =
      std::clamp<std::int64_t>(bytes / (x.size(1) * size_of(x.dtype())), 1, kHalfOfGridY);
  return ceil_div(x.size(0), ceil_div(x.size(0), most));
}

void run(const Call& call) {
  const std::int64_t rows = call.tensor("x").size(0);
  if (rows == 0) return;
  const Cut cut = cut_rows(call);
  with_float_pack(call.tensor("x").dtype(), cut.whole, [&]<class T, int N>(Vec<T, N>) {
    const auto x = rows_of<const T>(call, "x");
    const auto y = rows_of<T>(call, "y");
    if (cut.segments == 0) {
      const Plan plan = plan_teams(call, rows, cut.packs, std::min(call.config("items"), kItems));
      return launch(softmax_kernel<T, N>, plan.grid, call.stream(), plan.tiling, x, y);
    }
    const std::int64_t batch = rows_per_batch(call);
    for (std::int64_t first = 0, summarised = 0; first < rows;) {
      const std::int64_t count = std::min(summarised + batch, rows - first);
      launch(wide_softmax_kernel<T, N>, {{cut.segments, count}, call.config("threads")}, call.stream(),
             Tiling(count, cut.packs, cut.tile), {x.data + first * x.stride, x.stride},
             {y.data + first * y.stride, y.stride}, call.workspace<Summary>() + first * cut.segments,
             cut.segment, summarised);
      first += summarised;
      summarised = count - summarised;
    }
  });
}

KG_KERNEL("softmax", "portable", run)
    .tune("threads", {256, 128})
    .tune("items", {4, 8})
    .tune("cache_pct", {40, 28, 55})
    .workspace(workspace)
    .deterministic()
    .capturable()
    .may_alias();

}  // namespace
}  // namespace kg::gpu::rowwise
