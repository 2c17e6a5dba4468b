#include "cpu/float8.hpp"
#include "cpu/norm.hpp"

namespace kg::cpu::quantize_kernel {

/// Returns the scale's byte.
std::uint8_t to_mxfp4(std::span<const float> values, float largest, std::uint8_t* pairs) {
  const int biased = std::max(static_cast<int>(std::bit_cast<std::uint32_t>(largest) >> 23) - 2, 0);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float size = std::ldexp(std::fabs(values[i]), 127 - biased);
    const float code = size < 2   ? std::nearbyint(2 * size)
                       : size < 4 ? 2 + std::nearbyint(size)
                                  : std::min(4 + std::nearbyint(size / 2), 7.0F);
    const int nibble = static_cast<int>(code) | (values[i] < 0 ? 8 : 0);
    pairs[i / 2] = static_cast<std::uint8_t>(i % 2 == 0 ? nibble : pairs[i / 2] | nibble << 4);
  }
  return static_cast<std::uint8_t>(biased);
}

/// Returns the scale.
float to_bytes(std::span<const float> values, float largest, DType to, std::uint8_t* codes) {
  const float scale = std::max(largest, 1e-10F) / (to == i8 ? 127.0F : to == e4m3fn ? 448.0F : 240.0F);
  if (to == i8) {
    std::ranges::transform(values, codes,
                           [&](float value) { return static_cast<std::uint8_t>(std::lrint(value / scale)); });
    return scale;
  }
  with_float8(to, [&]<class T>(T) {
    std::ranges::transform(values, codes, [&](float value) { return T(value / scale).bits; });
  });
  return scale;
}

void launch(const Call& call) {
  const Tensor x = call.tensor("x"), q = call.tensor("q"), scales = call.tensor("scales");
  const std::int64_t groups = scales.size(1), size = x.size(1) / groups;
  for_each_row(call, scales.count(), size, [&](std::int64_t number) {
    const std::int64_t row = number / groups, group = number % groups, place = row * scales.stride(0) + group;
    const std::span<float> values = scratch_row(size);
    with_float(x.dtype(), [&]<class T>(T) {
      std::copy_n(x.data<T>() + row * x.stride(0) + group * size, size, values.begin());
    });
    float largest = 0;
    for (const float value : values) largest = std::max(largest, std::fabs(value));
    std::uint8_t* codes = q.data<std::uint8_t>() + row * q.stride(0) + group * (q.size(1) / groups);
    if (q.dtype() == u8) {
      scales.data<std::uint8_t>()[place] = to_mxfp4(values, largest, codes);
    } else {
      scales.data<float>()[place] = to_bytes(values, largest, q.dtype(), codes);
    }
  });
}

KG_KERNEL("quantize", "threaded", launch).tune("block", {16384, 262144}).deterministic();

}  // namespace kg::cpu::quantize_kernel
