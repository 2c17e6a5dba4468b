// A thread takes the same two packs of a few heads of a token; each pair that turns lies within those
// packs. The block's x spans a head, its y the token's groups of heads, and its z tokens. A token's threads
// compute its sines together, while their heads are on the way from memory; or, in the direct kernel, each
// its own.
#include "maths.cuh"
#include "teams.cuh"

namespace kg::gpu::rowwise::rope_kernel {
namespace {

/// The most heads that a thread holds, in the general kernel and in the direct one.
constexpr int kHeads = 2;
constexpr int kDirectHeads = 4;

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
  std::int64_t tokens, q_groups, dim;
  std::int64_t units, turning;  ///< Pairs of packs in a head, and those of them that turn.
  int group_size, tokens_ahead;
  bool interleaved;
  float inverse_dim, eps;
};

/// Where a thread's two packs begin in a head. The last copied pair may lack its second.
struct Columns {
  std::int64_t first, second;
};

template <int N, class T>
__device__ __forceinline__ Columns columns_of(const RopeArguments<T>& a, std::int64_t unit) {
  if (unit >= a.turning) return {(a.turning + unit) * N, (a.units + unit) * N};
  if (a.interleaved) return {2 * unit * N, (2 * unit + 1) * N};
  return {unit * N, (a.turning + unit) * N};
}

__device__ __forceinline__ void rotate(float& x, float& y, Turn turn) {
  const float turned = x * turn.cosine - y * turn.sine;
  y = y * turn.cosine + x * turn.sine;
  x = turned;
}

template <class T, int N>
__device__ __forceinline__ float add_both(float squares, const Vec<T, N> (&packs)[2]) {
  return add_squares(add_squares(squares, to_float(packs[0])), to_float(packs[1]));
}

/// From each thread's part of a head's squares. The whole wave calls it.
template <class T>
__device__ __forceinline__ float norm_factor(const RopeArguments<T>& a, float squares) {
  return rsqrtf(wave_reduce(squares, blockDim.x, Plus()) * a.inverse_dim + a.eps);
}

template <class T, int N>
__device__ __forceinline__ void normalise(Vec<float, N>& values, const Vec<T, N>& weights, float factor) {
  const Vec<float, N> gains = to_float(weights);
#pragma unroll
  for (int i = 0; i < N; ++i) values[i] *= gains[i] * factor;
}

template <int N>
__device__ __forceinline__ void rotate(Vec<float, N> (&packs)[2], const Turn* turns, unsigned stride,
                                       bool interleaved) {
  if (interleaved) {
#pragma unroll
    for (int i = 0; i < 2 * N; i += 2)
      rotate(packs[i / N][i % N], packs[(i + 1) / N][(i + 1) % N], turns[i / 2 * stride]);
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i) rotate(packs[0][i], packs[1][i], turns[i * stride]);
  }
}

/// Fills a token's table for the team's worth of units from `first`. The turns of a thread's pairs lie a
/// team apart, so that neighbours read neighbouring banks.
template <int N, class T>
__device__ __forceinline__ void fill_turns(Turn* turns, const RopeArguments<T>& a, std::int64_t token,
                                           std::int64_t first) {
  const std::int64_t left = token < a.tokens ? a.turning - first : 0;
  const int count = N * static_cast<int>(left < 0 ? 0 : left < blockDim.x ? left : blockDim.x);
#pragma unroll 1
  for (unsigned i = threadIdx.y * blockDim.x + threadIdx.x; static_cast<int>(i) < count;
       i += blockDim.x * blockDim.y) {
    turns[i % N * blockDim.x + i / N] =
        turn_by(static_cast<float>(a.positions[token]) * a.inv_freq[first * N + i]);
  }
}

template <class T, int N, bool Norm>
__global__ void __launch_bounds__(kMaxThreads) rope_kernel(RopeArguments<T> a) {
  const std::int64_t token = std::uint64_t{blockIdx.z * gridDim.y + blockIdx.y} * blockDim.z + threadIdx.z;
  const std::int64_t group = std::uint64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const Heads<T> side = group < a.q_groups ? a.q : a.k;
  const std::int64_t first_head = (group < a.q_groups ? group : group - a.q_groups) * a.group_size;
  const T* const in = side.in + token * side.in_token + first_head * side.in_head;
  T* const out = side.out + token * side.out_token + first_head * side.out_head;
  const auto each_head = [&](std::int64_t unit, auto body) {
#pragma unroll
    for (int head = 0; head < kHeads; ++head) {
      if (token < a.tokens && unit < a.units && head < a.group_size && first_head + head < side.count)
        body(head);
    }
  };

  Vec<T, N> held[kHeads][2] = {};
  const auto read = [&](std::int64_t unit) {
    const Columns at = columns_of<N>(a, unit);
    each_head(unit, [&](int head) {
      held[head][0] = load<N>(in + head * side.in_head + at.first);
      held[head][1] = at.second < a.dim ? load<N>(in + head * side.in_head + at.second) : Vec<T, N>{};
    });
  };
  Turn* const turns = dynamic_shared<Turn>() + threadIdx.z * blockDim.x * N;
  await_previous_kernel();
  read(threadIdx.x);
  fill_turns<N>(turns, a, token, 0);

  float factors[kHeads] = {};
  if constexpr (Norm) {
    for (std::int64_t unit = threadIdx.x; unit < a.units; unit += blockDim.x) {
      if (unit >= blockDim.x) read(unit);
      each_head(unit, [&](int head) { factors[head] = add_both(factors[head], held[head]); });
    }
#pragma unroll
    for (float& factor : factors) factor = norm_factor(a, factor);
    if (a.units > blockDim.x) read(threadIdx.x);
  }

  // With one barrier at the top of the loop instead, clang 22 drops its wait for the writes of the last turn.
  __syncthreads();
  for (std::int64_t first = 0;;) {
    const std::int64_t unit = first + threadIdx.x;
    const Columns at = columns_of<N>(a, unit);
    each_head(unit, [&](int head) {
      if (Norm || unit < a.turning) {
        Vec<float, N> values[2] = {to_float(held[head][0]), to_float(held[head][1])};
        if constexpr (Norm) {
          normalise(values[0], load<N>(side.weights + at.first), factors[head]);
          if (at.second < a.dim) normalise(values[1], load<N>(side.weights + at.second), factors[head]);
        }
        if (unit < a.turning) rotate(values, turns + threadIdx.x, blockDim.x, a.interleaved);
        held[head][0] = from_float<T>(values[0]);
        held[head][1] = from_float<T>(values[1]);
      }
      store(out + head * side.out_head + at.first, held[head][0]);
      if (at.second < a.dim) store(out + head * side.out_head + at.second, held[head][1]);
    });
    first += blockDim.x;
    if (first >= a.units) break;
    read(first + threadIdx.x);
    __syncthreads();
    fill_turns<N>(turns, a, token, first);
    __syncthreads();
  }
}

/// For heads that come in fours, and that a team spans in whole pairs of packs. It spends more arithmetic on
/// sines, and in return has no barrier between its loads and its stores.
template <class T, int N, bool Norm>
__global__ void __launch_bounds__(kMaxThreads) direct_rope_kernel(RopeArguments<T> a) {
  const std::int64_t token = std::uint64_t{blockIdx.z * gridDim.y + blockIdx.y} * blockDim.z + threadIdx.z;
  const std::int64_t group = std::uint64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const Heads<T> side = group < a.q_groups ? a.q : a.k;
  const std::int64_t first_head = (group < a.q_groups ? group : group - a.q_groups) * kDirectHeads;
  const bool idle = token >= a.tokens || threadIdx.x >= a.units || first_head >= side.count;
  await_previous_kernel();
  if (idle && !Norm) return;  // A norm's shuffles need the whole wave.

  const bool turning = threadIdx.x < a.turning;
  const Columns at = columns_of<N>(a, threadIdx.x);
  const auto apart = static_cast<int>(at.second - at.first);
  // A norm keeps a thread busy for so long that its own loads would leave the memory idle.
  const bool looks_ahead = Norm && token + a.tokens_ahead < a.tokens && leads_prefetch<Vec<T, N>>();
  float position = 0;
  Vec<T, N> held[kDirectHeads][2] = {};
  if (!idle) {
    position = static_cast<float>(a.positions[token]);
    const T* in = side.in + token * side.in_token + first_head * side.in_head + at.first;
#pragma unroll
    for (auto& head : held) {
      head[0] = load<N>(in);
      head[1] = load<N>(in + apart);
      if (looks_ahead) {
        prefetch(in + a.tokens_ahead * side.in_token);
        prefetch(in + a.tokens_ahead * side.in_token + apart);
      }
      in += side.in_head;
    }
  }

  Turn turns[N] = {};
  if (turning) {
#pragma unroll
    for (int i = 0; i < N; ++i) turns[i] = turn_by(position * a.inv_freq[threadIdx.x * N + i]);
  }
  Vec<T, N> weights[2] = {};
  if (Norm && !idle) {
    weights[0] = load<N>(side.weights + at.first);
    weights[1] = load<N>(side.weights + at.second);
  }
  // One head at a time, so that only that one is ever in registers as floats.
  T* out = side.out + token * side.out_token + first_head * side.out_head + at.first;
#pragma unroll
  for (auto& head : held) {
    if (Norm || turning) {
      Vec<float, N> values[2] = {to_float(head[0]), to_float(head[1])};
      if constexpr (Norm) {
        const float factor = norm_factor(a, add_both(0, head));
        normalise(values[0], weights[0], factor);
        normalise(values[1], weights[1], factor);
      }
      if (turning) rotate(values, turns, 1, a.interleaved);
      head[0] = from_float<T>(values[0]);
      head[1] = from_float<T>(values[1]);
    }
    if (!idle) {
      store(out, head[0]);
      store(out + apart, head[1]);
    }
    out += side.out_head;
  }
}

/// Teams are at most a wave of the narrowest kind, and blocks are whole waves.
Grid rope_grid(const Call& call, std::int64_t tokens, std::int64_t groups, std::int64_t units, int pack) {
  const int team = team_size(call, std::min<std::int64_t>(units, kMinWaveSize));
  const int per_wave = call.device().wave_size / team;
  const std::int64_t across = ceil_div(groups, call.config("threads") / team);
  const std::int64_t needed = ceil_div(groups, across);
  const std::int64_t teams =
      needed < per_wave ? std::bit_ceil<std::uint64_t>(needed) : ceil_div(needed, per_wave) * per_wave;
  const std::int64_t together = ceil_div(per_wave, teams);
  return {layered(across, ceil_div(tokens, together)),
          {team, teams, together},
          together * team * pack * sizeof(Turn)};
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
    a.tokens = tokens;
    a.units = ceil_div(dim / N, 2);
    a.group_size = items_for(call, tokens * (a.q.count + a.k.count) * a.units, call.config("heads"));
    const bool direct = N > 1 && a.group_size == kDirectHeads && a.units <= kMinWaveSize &&
                        dim == a.units * 2 * N && a.q.count % kDirectHeads == 0 &&
                        a.k.count % kDirectHeads == 0;
    if (!direct) a.group_size = std::min(a.group_size, kHeads);
    a.q_groups = ceil_div(a.q.count, a.group_size);
    a.dim = dim;
    a.turning = inv_freq.size(0) / N;
    a.interleaved = call.text("style") == "gptj";
    a.inverse_dim = 1 / static_cast<float>(dim);
    a.eps = static_cast<float>(call.real("eps"));

    const std::int64_t groups = a.q_groups + ceil_div(a.k.count, a.group_size);
    if (groups == 0) return;
    a.tokens_ahead = static_cast<int>(rows_ahead(call, (a.q.count + a.k.count) * dim * sizeof(T)));
    const bool norm = call.flag("norm");
    auto* kernel = norm ? rope_kernel<T, N, true> : rope_kernel<T, N, false>;
    if constexpr (N > 1) {
      if (direct) kernel = norm ? direct_rope_kernel<T, N, true> : direct_rope_kernel<T, N, false>;
    }
    launch(kernel, early_if_chosen(call, rope_grid(call, tokens, groups, a.units, N)), call.stream(), a);
  });
}

KG_KERNEL("rope", "portable", run)
    .tune("threads", {128, 64, 256, 512})
    .tune("heads", {4, 2, 1})
    .tune("early", {0, 1})
    .supports(require_early_start)
    .deterministic()
    .capturable()
    .may_alias();

}  // namespace
}  // namespace kg::gpu::rowwise::rope_kernel
