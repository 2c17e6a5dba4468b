#include "cpu/norm.hpp"

namespace kg::cpu::causal_conv1d_kernel {

void launch(const Call& call) {
  const Tensor x = call.tensor("x"), w = call.tensor("w"), y = call.tensor("y");
  const std::int64_t channels = w.size(0), kept = w.size(1) - 1, steps = call.integer("steps");
  const int time = call.flag("channels_last") ? 1 : 2;
  const bool has_silu = call.flag("silu"), has_state = call.has("state");
  const Tensor states = has_state ? call.tensor("state") : x;
  with_float(x.dtype(), [&]<class T>(T) {
    const T* bias = call.optional<T>("bias");
    for_each_row(call, x.size(0) * channels, steps, [&](std::int64_t row) {
      const std::int64_t sequence = row / channels, channel = row % channels;
      const auto at = [&](const Tensor& tensor, std::int64_t step) -> T& {
        return tensor.data<T>()[sequence * tensor.stride(0) + channel * tensor.stride(3 - time) +
                                step * tensor.stride(time)];
      };
      T* state =
          has_state ? states.data<T>() + sequence * states.stride(0) + channel * states.stride(1) : nullptr;
      const std::span<float> inputs = scratch_row(kept + steps);
      for (std::int64_t i = 0; i < kept + steps; ++i)
        inputs[i] = i >= kept ? at(x, i - kept) : has_state ? state[i] : 0.0F;
      for (std::int64_t step = 0; step < steps; ++step) {
        float sum = bias != nullptr ? bias[channel] : 0.0F;
        for (std::int64_t tap = 0; tap <= kept; ++tap)
          sum += inputs[step + tap] * w.data<T>()[channel * w.stride(0) + tap];
        at(y, step) = T(has_silu ? sum / (1 + std::exp(-sum)) : sum);
      }
      for (std::int64_t i = 0; i < kept && has_state; ++i) state[i] = T(inputs[steps + i]);
    });
  });
}

KG_KERNEL("causal_conv1d", "threaded", launch).tune("block", {16384, 262144}).deterministic();

}  // namespace kg::cpu::causal_conv1d_kernel
