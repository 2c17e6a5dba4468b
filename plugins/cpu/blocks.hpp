// What the cpu plugin's device-wide primitives share.
#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "cpu/element.hpp"

namespace kg::cpu {

using Int3 = std::array<std::int32_t, 3>;

/// Splits n elements into blocks of the tunable "block", which the cores take in turn.
class Blocks {
 public:
  Blocks(const Call& call, std::int64_t n) : n_(n), size_(call.config("block")) {}

  std::int64_t count() const { return (n_ + size_ - 1) / size_; }

  /// Calls `body(block, first, last)`.
  template <class Body>
  void for_each(Body&& body) const {
    parallel_for(n_, size_, [&](std::int64_t first, std::int64_t last) { body(first / size_, first, last); });
  }

  /// For each block, the sum of `term(i)` over the elements before it; then the total.
  template <class Term>
  std::vector<std::uint32_t> offsets(Term&& term) const {
    std::vector<std::uint32_t> sums(count() + 1);
    for_each([&](std::int64_t block, std::int64_t first, std::int64_t last) {
      std::uint32_t sum = 0;
      for (std::int64_t i = first; i < last; ++i) sum += term(i);
      sums[block + 1] = sum;
    });
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    return sums;
  }

 private:
  std::int64_t n_, size_;
};

/// Writes `unique` and `count` for the runs of `keys`, and calls `finish(run, first, last)` for each.
template <class Key, class Finish>
void for_each_run(const Call& call, Finish&& finish) {
  const Key* keys = call.tensor("keys").data<Key>();
  Key* unique = call.tensor("unique").data<Key>();
  const std::int64_t n = call.integer("n");
  const auto starts = [=](std::int64_t i) { return i == 0 || keys[i] != keys[i - 1]; };
  const Blocks blocks(call, n);
  const std::vector<std::uint32_t> offsets = blocks.offsets(starts);
  // A run belongs to the block in which it starts, and may end in any later one.
  blocks.for_each([&](std::int64_t block, std::int64_t first, std::int64_t last) {
    while (first < last && !starts(first)) ++first;
    for (std::int64_t run = offsets[block]; first < last; ++run) {
      std::int64_t end = first + 1;
      while (end < n && !starts(end)) ++end;
      unique[run] = keys[first];
      finish(run, std::exchange(first, end), end);
    }
  });
  *call.tensor("count").data<std::uint32_t>() = offsets.back();
}

/// Eight running sums, which the compiler keeps in vector registers.
template <class A, class B>
float dot(const A* a, const B* b, std::int64_t k) {
  constexpr int kLanes = 8;
  float sums[kLanes] = {};
  std::int64_t i = 0;
  for (; i + kLanes <= k; i += kLanes) {
    for (int j = 0; j < kLanes; ++j) sums[j] += static_cast<float>(a[i + j]) * static_cast<float>(b[i + j]);
  }
  for (; i < k; ++i) sums[0] += static_cast<float>(a[i]) * static_cast<float>(b[i]);
  return std::accumulate(sums, sums + kLanes, 0.0F);
}

}  // namespace kg::cpu
