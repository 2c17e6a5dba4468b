#include <chrono>
#include <kernelgate/kernel.hpp>
#include <numeric>

namespace {

// The kernel waits out this time, so that the rehearsal's verdicts hold on a busy machine too.
constexpr std::chrono::microseconds kDuration(100);

void launch(const kg::Call& call) {
  const auto end = std::chrono::steady_clock::now() + kDuration;
  const kg::Tensor x = call.tensor("x");
  for (std::int64_t row = 0; row < x.size(0); ++row) {
    const float* first = x.data<float>() + row * x.stride(0);
    call.tensor("y").data<float>()[row] = std::accumulate(first, first + x.size(1), 0.0F);
  }
  while (std::chrono::steady_clock::now() < end) continue;
}

KG_KERNEL("row_sum", "paced", launch);

}  // namespace
