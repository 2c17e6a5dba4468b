#include "check/lazy_tensors.hpp"

#include <algorithm>
#include <cstring>

#include "check/host_data.hpp"

namespace kg::check {
namespace {

/// Calls `visit(index, offset, length)` for the elements whose offsets lie from `low` to before `high`. The
/// strides must fall, down to 1.
template <class Visit>
void for_runs_between(const cases::Tensor& tensor, std::size_t dimension, std::int64_t index,
                      std::int64_t offset, std::int64_t low, std::int64_t high, const Visit& visit) {
  std::int64_t inner = 1, inner_span = 1;
  for (std::size_t d = dimension; d < tensor.shape.size(); ++d) {
    inner *= tensor.shape[d];
    inner_span += (tensor.shape[d] - 1) * tensor.strides[d];
  }
  if (inner_span == inner) {
    const std::int64_t first = std::max(low, offset), end = std::min(high, offset + inner);
    if (first < end) visit(index + first - offset, first, end - first);
    return;
  }
  const std::int64_t size = tensor.shape[dimension], stride = tensor.strides[dimension];
  for (std::int64_t i = std::max<std::int64_t>(low - offset, 0) / stride;
       i < size && offset + i * stride < high; ++i)
    for_runs_between(tensor, dimension + 1, index + i * (inner / size), offset + i * stride, low, high,
                     visit);
}

}  // namespace

LazyTensors::LazyTensors(const cases::Problem& problem, Addresses starts, std::uint64_t seed)
    : problem_(problem),
      starts_(std::move(starts)),
      is_whole_(starts_.size()),
      writers_(problem.tensors.size()) {
  for (const cases::Tensor& tensor : problem.tensors)
    fills_.push_back(cases::keyed_fill(problem, tensor, seed, 0));
}

template <class Visit>
void LazyTensors::for_each_run_in(char* memory, std::int64_t bytes, Visit visit) const {
  for (std::size_t t = 0; t < problem_.tensors.size(); ++t) {
    const cases::Tensor& tensor = problem_.tensors[t];
    char* const start = starts_[tensor.buffer] + tensor.start;
    const std::int64_t size = size_of(tensor.dtype), from = memory - start;
    if (tensor.count() == 0 || from + bytes <= 0) continue;
    for_runs_between(tensor, 0, 0, 0, from / size, (from + bytes + size - 1) / size,
                     [&](std::int64_t index, std::int64_t offset, std::int64_t length) {
                       visit(Span{t, index, length}, start + offset * size);
                     });
  }
}

void LazyTensors::fill(char* memory, std::int64_t bytes) {
  std::memset(memory, static_cast<int>(Poison::kNaN), bytes);
  for_each_run_in(memory, bytes, [&](const Span& span, char* at) {
    if (!problem_.tensors[span.tensor].is_read()) return;
    generate_elements(problem_, span.tensor, fills_[span.tensor], span.first, span.count, at);
    provided_.add(span);
  });
}

void LazyTensors::provide_buffer(std::size_t buffer) {
  fill(starts_[buffer], problem_.buffers[buffer].bytes);
  is_whole_[buffer] = true;
}

void LazyTensors::provide_last(const cases::Tensor& tensor) {
  const std::int64_t size = size_of(tensor.dtype);
  fill(starts_[tensor.buffer] + tensor.start + (tensor.span() - 1) * size, size);
}

void LazyTensors::provide(void* self, char* memory, std::uint64_t bytes) noexcept {
  LazyTensors& tensors = *static_cast<LazyTensors*>(self);
  for (std::size_t b = 0; b < tensors.starts_.size(); ++b) {
    const std::int64_t offset = memory - tensors.starts_[b];
    if (tensors.is_whole_[b] && offset >= 0 && offset < tensors.problem_.buffers[b].bytes) return;
  }
  try {
    tensors.fill(memory, static_cast<std::int64_t>(bytes));
  } catch (...) {
    tensors.error_ = std::current_exception();
  }
}

void LazyTensors::note_written(void* self, char* memory, std::uint64_t bytes, std::uint64_t block) noexcept {
  LazyTensors& tensors = *static_cast<LazyTensors*>(self);
  tensors.for_each_run_in(memory, static_cast<std::int64_t>(bytes), [&](const Span& span, char*) {
    if (!tensors.problem_.tensors[span.tensor].is_written()) return;
    tensors.written_.add(span);
    tensors.writers_[span.tensor][block] += span.count;
  });
}

void LazyTensors::rethrow() const {
  if (error_) std::rethrow_exception(error_);
}

}  // namespace kg::check
