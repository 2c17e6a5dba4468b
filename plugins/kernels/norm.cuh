// The kernel of rms_norm and gated_rms_norm. A row that fits its team's registers is read once.
#pragma once

#include "maths.cuh"
#include "teams.cuh"

namespace kg::gpu::rowwise {

template <class T>
struct NormArguments {
  Rows<const T> x;
  Rows<const T> gates;  ///< With Gated.
  Rows<T> residuals;    ///< Without it, and optional.
  Rows<T> y;
  const T* weights;  ///< Optional.
  float inverse_cols, eps, bias, scale;
  bool gate_first;
  unsigned rows_ahead;  ///< Without Gated: how far on the rows lie that a team prefetches.
};

/// r += x, rounded and stored. The sums replace `x`.
template <class T, int N>
__device__ __forceinline__ void add_residual(const Share& share, Vec<T, N> (&x)[kItems], T* row) {
  Vec<T, N> r[kItems];
  share.read(r, row);
  share.each([&](int item) {
    Vec<float, N> sums = to_float(x[item]);
    const Vec<float, N> earlier = to_float(r[item]);
#pragma unroll
    for (int i = 0; i < N; ++i) sums[i] += earlier[i];
    x[item] = from_float<T>(sums);
    share.write(row, item, x[item]);
  });
}

template <class T, int N>
__device__ __forceinline__ void apply_gate(Vec<float, N>& values, const Vec<T, N>& pack) {
  const Vec<float, N> gates = to_float(pack);
#pragma unroll
  for (int i = 0; i < N; ++i) values[i] *= silu(gates[i]);
}

template <class T, int N, bool Gated>
__global__ void __launch_bounds__(kMaxThreads) norm_kernel(Tiling tiling, NormArguments<T> a) {
  __shared__ WaveResults<float> sums;
  const unsigned row = tiling.row();
  const bool residual = !Gated && a.residuals.data != nullptr;
  Vec<T, N> x[kItems] = {};
  Vec<T, N> gates[kItems] = {};
  Vec<T, N> weights = {};
  // The reduction hides the first weights' latency. Holding the others too would cost occupancy.
  const auto read_factors = [&](const Share& share) {
    if (Gated) share.read(gates, a.gates[row]);
    if (a.weights != nullptr && share.has(0)) weights = load<N>(share.at<N>(a.weights, 0));
  };

  float squares = 0;
  unsigned tile = 0;
  Share share = tiling.share(tile);
  await_previous_kernel();
  for (;; share = tiling.share(++tile)) {
    share.read(x, a.x[row]);
    if (!Gated && row + a.rows_ahead < tiling.rows && leads_prefetch<Vec<T, N>>()) {
      share.each([&](int item) {
        prefetch(share.at<N>(a.x[row + a.rows_ahead], item));
        if (residual) prefetch(share.at<N>(a.residuals[row + a.rows_ahead], item));
      });
    }
    if (residual) add_residual(share, x, a.residuals[row]);
    read_factors(share);
    share.each([&](int item) {
      Vec<float, N> values = to_float(x[item]);
      if (Gated && a.gate_first) apply_gate(values, gates[item]);
      squares = add_squares(squares, values);
    });
    if (tile + 1 == tiling.tiles) break;
  }
  const float factor = a.scale * rsqrtf(team_sum(squares, sums) * a.inverse_cols + a.eps);

  // Backwards, since the last tile is still in registers and those before it are the likeliest in cache.
  for (;;) {
    share.each([&](int item) {
      Vec<float, N> values = to_float(x[item]);
      const Vec<float, N> gains = to_float(weights);
      if (a.weights != nullptr && item + 1 < kItems && share.has(item + 1))
        weights = load<N>(share.at<N>(a.weights, item + 1));
#pragma unroll
      for (int i = 0; i < N; ++i) values[i] *= (gains[i] + a.bias) * factor;
      if (Gated) apply_gate(values, gates[item]);
      share.write(a.y[row], item, from_float<T>(values));
    });
    if (tile == 0) break;
    share = tiling.share(--tile);
    share.read(x, residual ? a.residuals[row] : a.x[row]);
    read_factors(share);
  }
}

template <bool Gated>
void launch_norm(const Call& call) {
  const Tensor x = call.tensor("x");
  with_float_pack(x.dtype(), in_whole_packs(call, {"x", "g", "r", "w", "y"}), [&]<class T, int N>(Vec<T, N>) {
    const NormArguments<T> arguments{
        rows_of<const T>(call, "x"), rows_of<const T>(call, "g"), rows_of<T>(call, "r"),
        rows_of<T>(call, "y"), call.optional<const T>("w"), 1 / static_cast<float>(x.size(1)),
        static_cast<float>(call.real("eps")),
        // The kernel takes absent weights as zeros.
        call.has("w") ? static_cast<float>(call.real("bias")) : 1, static_cast<float>(call.real("scale")),
        Gated && call.flag("gate_first"), rows_ahead(call, x.size(1) * sizeof(T) * (call.has("r") ? 2 : 1))};
    const Plan plan = plan_teams(call, x.size(0), x.size(1) / N, call.config("items"));
    launch(norm_kernel<T, N, Gated>, early_if_chosen(call, plan.grid), call.stream(), plan.tiling, arguments);
  });
}

}  // namespace kg::gpu::rowwise
