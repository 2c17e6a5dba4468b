// Each channel is filtered along time by its own `width` weights, the last of which meets the newest input.
// The state holds the width - 1 inputs before the first, and afterwards the last width - 1.
#include <kernelgate/suite.hpp>

namespace causal_conv1d_suite {

void describe(const kg::Case& c, kg::Problem& p) {
  const std::int64_t batch = c.size("batch"), channels = c.size("channels"), steps = c.size("steps"),
                     width = c.size("width");
  const bool channels_last = c.flag("channels_last"), has_state = c.flag("has_state"),
             has_bias = c.flag("has_bias"), has_silu = c.flag("silu");
  const kg::Problem::Shape shape = {batch, channels_last ? steps : channels,
                                    channels_last ? channels : steps};
  p.input("x", c.dtype(), shape).values(kg::kFiniteValues, 1e12);
  p.input("w", c.dtype(), {channels, width}).values(kg::kFiniteValues, 1e12);
  if (has_bias) p.input("bias", c.dtype(), {channels});
  if (has_state) p.inout("state", c.dtype(), {batch, channels, width - 1}).values(kg::kFiniteValues, 1e12);
  p.output("y", c.dtype(), shape);
  p.flops(2.0 * batch * channels * steps * width);

  p.reference(batch * channels, [=](kg::Check& io, std::int64_t item) {
    const std::int64_t channel = item % channels;
    const auto at = [&](const char* name, std::int64_t step) {
      return io.element(
          name, channels_last ? (item / channels * steps + step) * channels + channel : item * steps + step);
    };
    const kg::Reals w = io.read(io.row("w", channel));
    const kg::Real bias = has_bias ? io.read(io.element("bias", channel))[0] : 0;
    kg::Reals window = has_state ? io.read(io.row("state", item)) : kg::Reals(width - 1);
    for (std::int64_t step = 0; step < steps; ++step) {
      window.push_back(io.read(at("x", step))[0]);
      kg::Sum sum;
      sum.add(bias);
      for (std::int64_t tap = 0; tap < width; ++tap) sum.add_product(window[tap], w[tap]);
      io.expect(at("y", step), {has_silu ? kg::silu(sum.total()) : sum.total()});
      window.erase(window.begin());
    }
    if (has_state) io.expect(io.row("state", item), window);
  });
}

KG_SUITE("causal_conv1d", "a short filter along time for each channel, with a carried state", describe)
    .floats()
    .count("channels")
    .width("steps", {.typical = 24})
    .count("batch", {.typical = 2})
    .option("width", {4, 2, 3})
    .flag("channels_last")
    .flag("has_state")
    .flag("has_bias")
    .flag("silu")
    // Sequences that are shorter than the filter, so that part of the old state stays.
    .quick({"dtype=f32 channels=5 steps=0 has_state=1", "dtype=bf16 channels=70 steps=1 has_state=1 silu=1",
            "dtype=f32 channels=5 steps=2 has_state=1",
            "dtype=f16 channels=9 steps=2 channels_last=1 has_state=1"})
    .timed_on_gpu({"dtype=bf16 channels=4096 steps=4096 batch=4 has_bias=1 silu=1",
                   "dtype=bf16 channels=4096 steps=4096 batch=4 channels_last=1 has_bias=1 silu=1",
                   "dtype=bf16 channels=4096 steps=1 batch=128 has_state=1 has_bias=1 silu=1"})
    .timed_on_cpu({"dtype=f32 channels=64 steps=256 batch=1"});

}  // namespace causal_conv1d_suite
