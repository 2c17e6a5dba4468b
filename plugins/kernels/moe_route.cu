// A few lanes share a token. In each round they find the best expert that comes after the last one taken, so
// any number of experts fits, and no expert is taken twice.
#include "teams.cuh"

namespace kg::gpu::rowwise::route_kernel {
namespace {

template <class T>
struct Arguments {
  Rows<const T> logits;
  const float* bias;  ///< Optional.
  Rows<int> ids;
  Rows<float> weights;
  std::int64_t tokens;
  int experts, k, lanes;
  bool is_softmax, renormalizes;
};

/// Greater for a higher rank, and then for a lower expert. NaN ranks lowest. It is never 0.
__device__ __forceinline__ std::uint64_t place_of(float rank, int expert) {
  const unsigned bits = __float_as_uint(fmaxf(rank, -HUGE_VALF) + 0.0F);
  return std::uint64_t{bits >> 31 != 0 ? ~bits : bits | 0x80000000} << 32 | ~static_cast<unsigned>(expert);
}

template <class T>
__global__ void __launch_bounds__(256) route_kernel(Arguments<T> a) {
  constexpr int kHeld =
      8;  // Places that a lane keeps. Those of further experts are worked out in each round.
  const std::int64_t token = (std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / a.lanes;
  const int member = static_cast<int>(threadIdx.x) % a.lanes, experts = token < a.tokens ? a.experts : 0;
  const T* logits = a.logits[token];
  float top = -HUGE_VALF, total = 0;
  if (a.is_softmax) {
    for (std::int64_t e = member; e < experts; e += a.lanes) top = fmaxf(top, to_float(logits[e]));
    top = wave_reduce(top, a.lanes, Larger());
    for (std::int64_t e = member; e < experts; e += a.lanes) total += fast_exp(to_float(logits[e]) - top);
    total = wave_reduce(total, a.lanes, Plus());
  }
  const auto weight_of = [&](int e) {
    return a.is_softmax ? fast_exp(to_float(logits[e]) - top) / total
                        : 1 / (1 + fast_exp(-to_float(logits[e])));
  };
  const auto place = [&](int e) { return place_of(weight_of(e) + (a.bias != nullptr ? a.bias[e] : 0), e); };
  std::uint64_t held[kHeld];
#pragma unroll
  for (int i = 0; i < kHeld; ++i) held[i] = member + i * a.lanes < experts ? place(member + i * a.lanes) : 0;

  std::uint64_t last = UINT64_MAX;
  float taken = 0;
  for (int round = 0; round < a.k; ++round) {
    std::uint64_t best = 0;
    const auto consider = [&](std::uint64_t own) { best = own < last && own > best ? own : best; };
#pragma unroll
    for (const std::uint64_t own : held) consider(own);
    for (std::int64_t e = member + kHeld * a.lanes; e < experts; e += a.lanes)
      consider(place(static_cast<int>(e)));
    last = wave_reduce(best, a.lanes, [](std::uint64_t x, std::uint64_t y) { return x > y ? x : y; });
    if (experts == 0) continue;
    const auto expert = static_cast<int>(~static_cast<unsigned>(last));
    const float weight = weight_of(expert);
    taken += weight;
    if (round % a.lanes != member) continue;
    a.ids[token][round] = expert;
    a.weights[token][round] = weight;
  }
  for (int round = member; round < a.k && a.renormalizes && taken > 0; round += a.lanes)
    a.weights[token][round] /= taken;
}

void run(const Call& call) {
  const Tensor logits = call.tensor("logits");
  const int threads = call.config("threads");
  const int lanes =
      std::min(team_size(call, ceil_div(logits.size(1), call.config("items"))), call.device().wave_size);
  with_float(logits.dtype(), [&]<class T>(T) {
    launch(route_kernel<T>, {ceil_div(logits.size(0) * lanes, threads), threads}, call.stream(),
           {rows_of<const T>(call, "logits"), call.optional<const float>("bias"), rows_of<int>(call, "ids"),
            rows_of<float>(call, "weights"), logits.size(0), static_cast<int>(logits.size(1)),
            static_cast<int>(call.integer("k")), lanes, call.text("scoring") == "softmax",
            call.flag("renormalize")});
  });
}

KG_KERNEL("moe_route", "portable", run)
    .tune("threads", {64, 128, 256})
    .tune("items", {8, 4, 2})
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::gpu::rowwise::route_kernel
