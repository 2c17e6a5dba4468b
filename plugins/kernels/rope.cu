// A thread takes the same two packs of up to kItems heads of one token, so that their sines are computed
// once. Each pair that turns lies within those two packs.
#include "maths.cuh"
#include "teams.cuh"

namespace kg::gpu::rowwise {
namespace {

constexpr int kRopeThreads = 256;

/// q or k.
template <class T>
struct Heads {
  const T* in;
  T* out;
  const T* weights;  ///< Of the norm, if there is one.
  std::int64_t in_token, in_head, out_token, out_head;
  std::int64_t count;
};

template <class T>
struct RopeArguments {
  Heads<T> q, k;
  const std::int32_t* positions;
  const float* inv_freq;
  std::int64_t groups, q_groups;  ///< Of heads, for one token.
  std::int64_t dim, turning;      ///< `turning` counts the pairs of packs that turn.
  int group_size;
  bool interleaved;
  float inverse_dim, eps;
};

/// Where a thread's two packs begin in a head. The last copied pair may lack its second.
struct Columns {
  std::int64_t first, second;
};

template <int N, class T>
__device__ __forceinline__ Columns columns_of(const RopeArguments<T>& a, std::int64_t unit,
                                              std::int64_t units) {
  if (unit >= a.turning) return {(a.turning + unit) * N, (units + unit) * N};
  if (a.interleaved) return {2 * unit * N, (2 * unit + 1) * N};
  return {unit * N, (a.turning + unit) * N};
}

__device__ __forceinline__ void rotate(float& x, float& y, Turn turn) {
  const float turned = x * turn.cosine - y * turn.sine;
  y = y * turn.cosine + x * turn.sine;
  x = turned;
}

template <int N>
__device__ __forceinline__ void rotate(Vec<float, N> (&packs)[2], const Turn (&turns)[N], bool interleaved) {
  if (interleaved) {
#pragma unroll
    for (int i = 0; i < 2 * N; i += 2)
      rotate(packs[i / N][i % N], packs[(i + 1) / N][(i + 1) % N], turns[i / 2]);
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i) rotate(packs[0][i], packs[1][i], turns[i]);
  }
}

template <class T, int N, bool Norm>
__global__ void __launch_bounds__(kRopeThreads) rope_kernel(Tiling tiling, RopeArguments<T> a) {
  const std::int64_t token = tiling.row() / a.groups;
  const std::int64_t group = tiling.row() - token * a.groups;
  const Heads<T> side = group < a.q_groups ? a.q : a.k;
  const std::int64_t first_head = (group < a.q_groups ? group : group - a.q_groups) * a.group_size;
  const std::int64_t left = tiling.row() < tiling.rows ? side.count - first_head : 0;
  const int heads = left < a.group_size ? static_cast<int>(left) : a.group_size;
  const T* const in = side.in + token * side.in_token + first_head * side.in_head;
  T* const out = side.out + token * side.out_token + first_head * side.out_head;

  Vec<T, N> held[kItems][2] = {};
  const auto read = [&](Columns at) {
#pragma unroll
    for (int head = 0; head < kItems; ++head) {
      if (head >= heads) break;
      held[head][0] = load<N>(in + head * side.in_head + at.first);
      held[head][1] = at.second < a.dim ? load<N>(in + head * side.in_head + at.second) : Vec<T, N>{};
    }
  };

  Vec<float, kItems> squares = {};
  if constexpr (Norm) {
    __shared__ WaveResults<Vec<float, kItems>> sums;
    for (std::int64_t unit = threadIdx.x; unit < tiling.packs; unit += blockDim.x) {
      read(columns_of<N>(a, unit, tiling.packs));
#pragma unroll
      for (int head = 0; head < kItems; ++head) {
        squares[head] =
            add_squares(add_squares(squares[head], to_float(held[head][0])), to_float(held[head][1]));
      }
    }
    squares = team_reduce(squares, {}, sums, [](Vec<float, kItems> sum, const Vec<float, kItems>& more) {
#pragma unroll
      for (int head = 0; head < kItems; ++head) sum[head] += more[head];
      return sum;
    });
  }
  if (heads == 0) return;

  const auto position = static_cast<float>(a.positions[token]);
  for (std::int64_t unit = threadIdx.x; unit < tiling.packs; unit += blockDim.x) {
    const Columns at = columns_of<N>(a, unit, tiling.packs);
    if (!Norm || tiling.packs > blockDim.x) read(at);
    Vec<T, N> weights[2] = {};
    if constexpr (Norm) {
      weights[0] = load<N>(side.weights + at.first);
      if (at.second < a.dim) weights[1] = load<N>(side.weights + at.second);
    }
    Turn turns[N] = {};
    if (unit < a.turning) {
#pragma unroll
      for (int i = 0; i < N; ++i) turns[i] = turn_by(position * a.inv_freq[unit * N + i]);
    }

#pragma unroll
    for (int head = 0; head < kItems; ++head) {
      if (head >= heads) break;
      if (Norm || unit < a.turning) {
        Vec<float, N> values[2] = {to_float(held[head][0]), to_float(held[head][1])};
        if constexpr (Norm) {
          const float factor = rsqrtf(squares[head] * a.inverse_dim + a.eps);
          const Vec<float, N> gains[2] = {to_float(weights[0]), to_float(weights[1])};
#pragma unroll
          for (int i = 0; i < 2 * N; ++i) values[i / N][i % N] *= gains[i / N][i % N] * factor;
        }
        if (unit < a.turning) rotate(values, turns, a.interleaved);
        held[head][0] = from_float<T>(values[0]);
        held[head][1] = from_float<T>(values[1]);
      }
      store(out + head * side.out_head + at.first, held[head][0]);
      if (at.second < a.dim) store(out + head * side.out_head + at.second, held[head][1]);
    }
  }
}

template <class T>
Heads<T> heads_of(const Call& call, const char* input, const char* weights, const char* output) {
  if (!call.has(input)) return {};
  const Tensor in = call.tensor(input);
  const Tensor out = call.tensor(output);
  return {in.data<T>(),  out.data<T>(), call.optional<T>(weights), in.stride(0), in.stride(1), out.stride(0),
          out.stride(1), in.size(1)};
}

void run(const Call& call) {
  const Tensor q = call.tensor("q");
  const Tensor inv_freq = call.tensor("inv_freq");
  const std::int64_t tokens = q.size(0);
  const std::int64_t dim = q.size(2);
  const bool whole = in_whole_packs(call, {"q", "k", "q_weight", "k_weight", "q_out", "k_out"}) &&
                     inv_freq.size(0) * size_of(q.dtype()) % 16 == 0;

  with_float_pack(q.dtype(), whole, [&]<class T, int N>(Vec<T, N>) {
    RopeArguments<T> a{heads_of<T>(call, "q", "q_weight", "q_out"),
                       heads_of<T>(call, "k", "k_weight", "k_out"),
                       call.tensor("positions").data<std::int32_t>(), inv_freq.data<float>()};
    const std::int64_t units = ceil_div(dim / N, 2);
    a.group_size = items_for(call, tokens * (a.q.count + a.k.count) * units);
    a.q_groups = ceil_div(a.q.count, a.group_size);
    a.groups = a.q_groups + ceil_div(a.k.count, a.group_size);
    a.dim = dim;
    a.turning = inv_freq.size(0) / N;
    a.interleaved = call.text("style") == "gptj";
    a.inverse_dim = 1 / static_cast<float>(dim);
    a.eps = static_cast<float>(call.real("eps"));

    const int team = team_size(call, std::min<std::int64_t>(units, kRopeThreads));
    launch(call.flag("norm") ? rope_kernel<T, N, true> : rope_kernel<T, N, false>,
           team_grid(call, tokens * a.groups, 1, team, call.config("threads")), call.stream(),
           Tiling{tokens * a.groups, units, team}, a);
  });
}

KG_KERNEL("rope", "portable", run)
    .tune("threads", {128, 64, kRopeThreads})
    .tune("items", {4, 2, 1})
    .deterministic()
    .capturable()
    .may_alias();

}  // namespace
}  // namespace kg::gpu::rowwise
