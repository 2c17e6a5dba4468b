#include "check/used_rows.hpp"

#include "cases/pools.hpp"
#include "check/tally.hpp"

namespace kg::check {

bool fills_only_used_rows(const loader::Device& device, const cases::Problem& problem) {
  return device.simulated() && cases::is_small_but_for_pools(problem);
}

std::vector<Span> used_rows(const cases::Problem& problem, const loader::Kernel& kernel,
                            const Reader& reader) {
  constexpr std::size_t kMostSpans = 1 << 16;
  constexpr std::int64_t kMostElements = 1 << 26;
  std::vector<Span> spans;
  std::int64_t elements = 0;
  const Reader recording = [&](std::size_t index, bool result, std::int64_t first, std::int64_t count,
                               Bytes& scratch) -> const char* {
    const cases::Tensor& tensor = problem.tensors[index];
    if (cases::is_huge_pool(problem, tensor)) {
      spans.push_back({index, first, count});
      elements += count;
    }
    if (spans.size() > kMostSpans || elements > kMostElements)
      throw not_run(Status::kSkipped, "too big for the device: the op uses much of " + tensor.name);
    if (!result) return reader(index, false, first, count, scratch);
    scratch.assign(count * size_of(tensor.dtype), 0);
    return scratch.data();
  };
  OutputComparer comparer(problem, kernel, recording, Poison::kNaN, nullptr);
  for (std::int64_t item = 0; item < problem.work.items; ++item) comparer.check_item(item);
  return spans;
}

}  // namespace kg::check
