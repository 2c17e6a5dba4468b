// causal_conv1d in fp32 with a state, with a thread for each channel.
#pragma once

#include "planted.cuh"

namespace kg::gpu::planted {

static __global__ void filter(Mistake mistake, const float* x, const float* w, float* state, float* y,
                              std::int64_t rows, std::int64_t channels, std::int64_t steps, int kept) {
  const std::int64_t row = thread_index();
  if (row >= rows) return;
  const auto input = [&](std::int64_t step) {
    return step >= 0 ? x[row * steps + step] : state[row * kept + kept + step];
  };
  for (std::int64_t step = 0; step < steps; ++step) {
    float sum = 0;
    for (int tap = 0; tap <= kept; ++tap)
      sum += w[row % channels * (kept + 1) + tap] * input(step - kept + tap);
    y[row * steps + step] = sum;
  }
  for (int i = 0; i < kept; ++i)
    state[row * kept + i] =
        mistake == kShortSequenceLosesState && steps - kept + i < 0 ? 0 : input(steps - kept + i);
}

template <Mistake M>
void add_conv(const char* variant) {
  const auto run = [](const Call& call) {
    const Tensor x = call.tensor("x");
    const std::int64_t rows = x.size(0) * x.size(1);
    launch(filter, {ceil_div(rows, kThreads), kThreads}, call.stream(), M, x.data<float>(),
           call.tensor("w").data<float>(), call.tensor("state").data<float>(), call.tensor("y").data<float>(),
           rows, x.size(1), x.size(2), static_cast<int>(call.integer("width")) - 1);
  };
  Kernel& kernel =
      add("causal_conv1d", variant, run).only("dtype", {"f32"}).only("has_state", {1}).contiguous();
  for (const char* option : {"channels_last", "has_bias", "silu"}) kernel.only(option, {0});
}

inline void add_conv_bugs() {
  add_conv<kNone>("twin");
  add_conv<kShortSequenceLosesState>("short-sequence-loses-state");
}

}  // namespace kg::gpu::planted
