// A thread filters a run of steps of one channel. The one with the first run alone uses the state, so it can
// write the new one in place.
#include "maths.cuh"

namespace kg::gpu::rowwise::conv_kernel {
namespace {

constexpr int kRun = 8;
constexpr int kTaps = 4;  // A narrower filter has zeros for its oldest.

template <class T>
struct Signal {
  Signal(const Tensor& tensor, int time)
      : data(tensor.data<T>()),
        sequence_stride(tensor.stride(0)),
        channel_stride(tensor.stride(3 - time)),
        step_stride(tensor.stride(time)) {}

  __device__ __forceinline__ T* at(std::int64_t sequence, std::int64_t channel, std::int64_t step) const {
    return data + sequence * sequence_stride + channel * channel_stride + step * step_stride;
  }

  T* data;
  std::int64_t sequence_stride, channel_stride, step_stride;
};

template <class T>
struct Arguments {
  Signal<const T> x;
  Signal<T> y, state;
  const T *w, *bias;
  std::int64_t w_stride, batch, channels, steps, runs;
  int kept;  ///< The inputs in a state.
  bool has_state, has_silu, channels_last, has_whole_runs;
};

struct Place {
  std::int64_t sequence, channel, first;
};

/// Neighbouring threads take neighbouring memory. `Index` is as narrow as the grid allows, for the divisions.
template <class Index, class T>
__device__ __forceinline__ Place place_of(const Arguments<T>& a, Index thread) {
  const auto inner = static_cast<Index>(a.channels_last ? a.channels : a.runs),
             outer = static_cast<Index>(a.channels_last ? a.runs : a.channels);
  const Index near = thread % inner, far = thread / inner % outer;
  return {thread / inner / outer, a.channels_last ? near : far,
          std::int64_t{a.channels_last ? far : near} * kRun};
}

template <class T>
__global__ void __launch_bounds__(512) conv_kernel(Arguments<T> a) {
  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x,
                     threads = a.batch * a.channels * a.runs;
  if (thread >= threads) return;
  const Place at = threads <= UINT32_MAX ? place_of(a, static_cast<unsigned>(thread)) : place_of(a, thread);
  const T* x = a.x.at(at.sequence, at.channel, at.first);
  T* state = a.state.at(at.sequence, at.channel, 0);
  const bool uses_state = a.has_state && at.first == 0;

  Vec<T, kRun> run = {};
  if (a.has_whole_runs) run = load<kRun>(x);
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    if (!a.has_whole_runs && at.first + i < a.steps) run[i] = x[i * a.x.step_stride];
  }
  float inputs[kTaps - 1 + kRun] = {}, taps[kTaps] = {};
#pragma unroll
  for (int back = 0; back < kTaps; ++back) {
    if (back > a.kept) continue;
    taps[kTaps - 1 - back] = to_float(a.w[at.channel * a.w_stride + a.kept - back]);
    if (back > 0 && (at.first > 0 || uses_state))
      inputs[kTaps - 1 - back] = to_float(uses_state ? state[a.kept - back] : x[-back * a.x.step_stride]);
  }
  const float bias = a.bias != nullptr ? to_float(a.bias[at.channel]) : 0;
  Vec<float, kRun> sums;
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    inputs[kTaps - 1 + i] = to_float(run[i]);
    sums[i] = bias;
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) sums[i] += taps[tap] * inputs[i + tap];
    if (a.has_silu) sums[i] = silu(sums[i]);
  }

  T* y = a.y.at(at.sequence, at.channel, at.first);
  run = from_float<T>(sums);
  if (a.has_whole_runs) store(y, run);
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    if (!a.has_whole_runs && at.first + i < a.steps) y[i * a.y.step_stride] = run[i];
  }
  for (int i = 0; i < a.kept && uses_state; ++i) {
    const std::int64_t step = a.steps - a.kept + i;
    state[i] = step >= 0 ? x[step * a.x.step_stride] : state[a.kept + step];
  }
}

void run(const Call& call) {
  const Tensor x = call.tensor("x"), w = call.tensor("w"), y = call.tensor("y");
  const bool channels_last = call.flag("channels_last");
  const int time = channels_last ? 1 : 2, threads = call.config("threads");
  const std::int64_t steps = x.size(time), runs = ceil_div(steps, kRun);
  with_float(x.dtype(), [&]<class T>(T) {
    launch(conv_kernel<T>, {ceil_div(x.size(0) * w.size(0) * runs, threads), threads}, call.stream(),
           {{x, time},
            {y, time},
            {call.has("state") ? call.tensor("state") : y, 2},
            w.data<T>(),
            call.optional<T>("bias"),
            w.stride(0),
            x.size(0),
            w.size(0),
            steps,
            runs,
            static_cast<int>(w.size(1)) - 1,
            call.has("state"),
            call.flag("silu"),
            channels_last,
            !channels_last && steps % kRun == 0 && x.aligned(16) && y.aligned(16)});
  });
}

KG_KERNEL("causal_conv1d", "portable", run).tune("threads", {128, 64, 256, 512}).deterministic().capturable();

}  // namespace
}  // namespace kg::gpu::rowwise::conv_kernel
