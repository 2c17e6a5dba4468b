#include "check/ignored.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "check/tally.hpp"

namespace kg::check {
namespace {

void store_nan(DType dtype, Bytes& elements, std::int64_t index) {
  const std::uint64_t bits = encode(dtype, std::nan(""));
  std::memcpy(&elements[index * size_of(dtype)], &bits, size_of(dtype));
}

}  // namespace

std::vector<IgnoredElements> find_ignored(const cases::Problem& problem, const loader::Kernel& kernel,
                                          const Packed& inputs, const Packed& results) {
  std::vector<std::vector<bool>> is_read;
  is_read.reserve(problem.tensors.size());
  for (const cases::Tensor& tensor : problem.tensors) is_read.emplace_back(tensor.count());
  const Reader plain = packed_reader(problem, inputs, results);
  const Reader recording = [&](std::size_t tensor, bool result, std::int64_t first, std::int64_t count,
                               Bytes& scratch) {
    if (!result) std::fill_n(is_read[tensor].begin() + first, count, true);
    return plain(tensor, result, first, count, scratch);
  };
  OutputComparer comparer(problem, kernel, recording, Poison::kNaN, nullptr);
  for (std::int64_t item = 0; item < problem.work.items; ++item) comparer.check_item(item);

  std::vector<IgnoredElements> all;
  for (std::size_t t = 0; t < is_read.size(); ++t) {
    const cases::Tensor& tensor = problem.tensors[t];
    if (!tensor.is_read() || !is_float(tensor.dtype)) continue;
    IgnoredElements ignored{t};
    for (std::int64_t i = 0; i < tensor.count(); ++i) {
      if (!is_read[t][i]) ignored.indices.push_back(i);
    }
    if (!ignored.indices.empty()) all.push_back(std::move(ignored));
  }
  return all;
}

Packed with_nan_in(const cases::Problem& problem, const IgnoredElements& ignored, Packed inputs) {
  for (const std::int64_t i : ignored.indices)
    store_nan(problem.tensors[ignored.tensor].dtype, inputs[ignored.tensor], i);
  return inputs;
}

void restore_nan_bits(const cases::Problem& problem, const IgnoredElements& ignored, const Verified& verified,
                      Packed& results) {
  const cases::Tensor& tensor = problem.tensors[ignored.tensor];
  if (!tensor.is_written()) return;
  Bytes& elements = results[ignored.tensor];
  for (const std::int64_t i : ignored.indices) {
    const bool is_nan = std::isnan(decode(tensor.dtype, element_bits(tensor.dtype, elements.data(), i)));
    if (is_nan && verified.cover[ignored.tensor][i] == Cover::kNone) store_nan(tensor.dtype, elements, i);
  }
}

}  // namespace kg::check
